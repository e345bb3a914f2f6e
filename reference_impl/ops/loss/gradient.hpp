// What the gradients of several losses share.
#pragma once

#include <cstdint>

#include "reference_impl/ops/loss/loss.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The gradient of each of the losses, of shape `shape`, that went into a reduced one. A mean
/// divided their sum by `total`.
inline Staged gradient_of_each(Workspace& work, const Tensor& grad_output, const Shape& shape,
                               std::int64_t reduction, const Element& total) {
  const LossReduction kind = loss_reduction(reduction);
  presume(grad_output.shape == (kind == LossReduction::None ? shape : Shape{}));
  const Staged grad = work.read(grad_output, shape);
  if (kind != LossReduction::Mean) return grad;
  return work.map(grad.count, ATENFUZZ_KERNEL(std::int64_t i) { return grad[i] / total; });
}

inline Staged gradient_of_each(Workspace& work, const Tensor& grad_output, const Shape& shape,
                               std::int64_t reduction) {
  return gradient_of_each(work, grad_output, shape, reduction,
                          count_in(work.dtype(), numel(shape)));
}

/// The derivative of max(0, z).
ATENFUZZ_OUT_OF_LINE inline Element hinge_slope(const Element& z) {
  if (!z.is_known()) return unknown(z, z);
  if (z.is_nan()) return unspecified(z.dtype, Exemption::NanOrder);
  if (z.magnitude() <= z.error) return either(whole(z.dtype, 0), whole(z.dtype, 1));
  return whole(z.dtype, z.is_negative() ? 0 : 1);
}

/// A gradient may be masked, rather than multiplied by a slope of zero.
ATENFUZZ_OUT_OF_LINE inline Element times_slope(const Element& grad, const Element& slope) {
  return slope.is_known() && slope.is_zero() ? either(grad * slope, whole(grad.dtype, 0))
                                             : grad * slope;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
