// How a loss reduces the losses of its samples.
#pragma once

#include <cstdint>

#include "reference_impl/ops/normalization/inexact.hpp"
#include "reference_impl/ops/normalization/workspace.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// In the order of the numbers that `reduction` takes.
enum class LossReduction : std::uint8_t { None, Mean, Sum };

inline LossReduction loss_reduction(std::int64_t reduction) {
  presume(0 <= reduction && reduction <= 2);
  return static_cast<LossReduction>(reduction);
}

/// The dtype of a loss whose target holds 1 and -1, which may be integers.
inline DType labelled_dtype(Call& call, const Tensor& input, const Tensor& target) {
  if (category(target.dtype) != Category::Integer || target.dtype == DType::UInt8) {
    return floating_dtype(input, target);
  }
  call.may_reject(Exemption::UndocumentedPromotion);
  return floating_dtype(input);
}

/// One loss for a label of 1 and another for -1. There are no other labels.
ATENFUZZ_HOST_DEVICE inline Element by_label(const Element& label, const Element& alike,
                                             const Element& unlike) {
  if (label.magnitude() != 1) return unspecified(label.dtype, Exemption::OutsideDomain);
  return label.is_negative() ? unlike : alike;
}

/// `shape` is that of the losses before they are reduced.
inline ExpectedTensor reduce_losses(Workspace& work, const Staged& losses, const Shape& shape,
                                    std::int64_t reduction) {
  const LossReduction kind = loss_reduction(reduction);
  if (kind == LossReduction::None) return work.output(losses, shape);
  const Partition all = Partition::lines(1, losses.count);
  return work.output(kind == LossReduction::Sum ? work.sum(losses, all) : work.mean(losses, all),
                     {});
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
