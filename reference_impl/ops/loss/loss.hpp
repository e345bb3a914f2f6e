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

/// One loss for a label of 1 and another for -1. There are no other labels.
ATENFUZZ_HOST_DEVICE inline Element by_label(const Element& label, const Element& alike,
                                             const Element& unlike) {
  if (label.magnitude() != 1) return unspecified(label.dtype, Exemption::UndocumentedCall);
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
