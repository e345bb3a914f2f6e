// What the layers of torch.nn share: convolution, pooling, sampling, normalisation and the losses.
#pragma once

#include <cstdint>
#include <optional>

#include "reference_impl/core/auxiliary.hpp"
#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/each_index.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

using OptionalTensor = std::optional<Tensor>;

/// A layer is defined for real floats, and promises no type promotion.
template <class... Others>
DType floating_dtype(const Tensor& first, const Others&... others) {
  if (!is_floating(first.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const auto differs = [&](const OptionalTensor& other) {
    return other && other->dtype != first.dtype;
  };
  if ((differs(others) || ...)) leave_unspecified(Exemption::UndocumentedPromotion);
  return first.dtype;
}

/// For a condition that the documentation takes for granted, and that nothing promises to check.
inline void presume(bool condition) {
  if (!condition) leave_unspecified(Exemption::UndocumentedCall);
}

/// Lets PyTorch refuse a tensor in which any dimension but the first `batch_rank` is empty.
inline void may_refuse_empty(Call& call, Sizes shape, int batch_rank) {
  // Most layers learned to take an empty batch in 1.10 or 1.11.
  if (call.release() < Release{1, 11, 0}) batch_rank = 0;
  if (numel(shape.subspan(batch_rank)) == 0) call.may_reject(Exemption::DeliberateCheck);
}

/// A backward operator need not check again what its forward one did.
template <class Plan>
auto trusting_forward(const Plan& plan) {
  try {
    return plan();
  } catch (const Rejection&) {
    leave_unspecified(Exemption::UndocumentedCall);
  }
}

/// Whether `bool test(const Element&)` holds for every element. It reads them on the host.
template <class Test>
bool holds_throughout(const Tensor& tensor, const Test& test) {
  if (tensor.numel() > kMaxElements) decline("the call is too much work");
  const View view = Operand(tensor).host_view();
  for (const Index& at : EachIndex(view)) {
    if (!test(view[at])) return false;
  }
  return true;
}

/// The gradients of the input, the weight and the bias, less those that were not asked for.
inline Outputs masked_gradients(Outputs gradients, const Flags& output_mask) {
  presume(output_mask.size() == gradients.tensors.size());
  for (std::size_t i = 0; i < output_mask.size(); ++i) {
    if (!output_mask[i]) gradients.tensors[i] = auxiliary_output(gradients.tensors[i].dtype);
  }
  return gradients;
}

/// A `float` argument or a constant, as an operand of a computation in `dtype`.
ATENFUZZ_HOST_DEVICE inline Element real_in(DType dtype, double value) {
  return convert(exact(DType::Float64, value), dtype);
}

/// The same for a count.
ATENFUZZ_HOST_DEVICE inline Element count_in(DType dtype, std::int64_t count) {
  return convert(whole(DType::Int64, count), dtype);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
