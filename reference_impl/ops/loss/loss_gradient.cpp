// The gradients of the losses that compare each element of an input with one of a target.
#include <cmath>
#include <cstdint>

#include "reference_impl/ops/loss/compared.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Weights each slope, over `divisor`, by the gradient of the loss that it went into.
ExpectedTensor chain_through_reduction(Compared& pair, const Staged& slopes, const Element& divisor,
                                       const Tensor& grad_output, std::int64_t reduction) {
  const LossReduction kind = loss_reduction(reduction);
  presume(grad_output.shape == (kind == LossReduction::None ? pair.shape : Shape{}));
  const Staged grad = pair.work.read(grad_output, pair.shape);
  const Element count = count_in(pair.work.dtype(), kind == LossReduction::Mean ? slopes.count : 1);
  const Staged gradient = pair.work.map(
      slopes.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return either(slopes[i] / divisor / count * grad[i], slopes[i] / count * grad[i] / divisor);
      });
  return pair.work.output(gradient, pair.shape);
}

/// `Element slope(const Element& input, const Element& target)`, over `divisor`, is the derivative
/// of one loss.
template <class Slope>
ExpectedTensor gradient_of_loss(Call& call, const Tensor& grad_output, const Tensor& self,
                                const Tensor& target, std::int64_t reduction, const Slope& slope,
                                double divisor = 1) {
  const DType dtype = floating_dtype(grad_output, self, target);
  presume(self.shape == target.shape);
  Compared pair(call, self, target);
  const Staged slopes =
      pair.work.map(pair.input.count, Compared::Kernel<Slope>{pair.input, pair.target, slope});
  return chain_through_reduction(pair, slopes, real_in(dtype, divisor), grad_output, reduction);
}

ATENFUZZ_HOST_DEVICE Element clipped_to(const Element& width, const Element& difference) {
  if (difference.is_nan()) return unspecified(width.dtype, Exemption::NanOrder);
  return inexact::min(inexact::max(difference, -width), width);
}

/// The forward operator has checked it, and at zero the loss has a kink.
Element quadratic_width(Call& call, DType dtype, double width) {
  presume(0 < width && std::isfinite(width));
  if (!fits(exact(DType::Float64, width), dtype)) call.may_reject(Exemption::ScalarOutOfRange);
  return real_in(dtype, width);
}

#define ATENFUZZ_SLOPE ATENFUZZ_KERNEL(const Element& x, const Element& y)

ExpectedTensor mse_loss_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                 const Tensor& target, std::int64_t reduction) {
  return gradient_of_loss(
      call, grad_output, self, target, reduction,
      ATENFUZZ_SLOPE { return whole(x.dtype, 2) * (x - y); });
}

ExpectedTensor smooth_l1_loss_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                       const Tensor& target, std::int64_t reduction, double beta) {
  const Element width = quadratic_width(call, floating_dtype(self, target), beta);
  return gradient_of_loss(
      call, grad_output, self, target, reduction,
      ATENFUZZ_SLOPE { return clipped_to(width, x - y); }, beta);
}

ExpectedTensor huber_loss_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                   const Tensor& target, std::int64_t reduction, double delta) {
  const Element width = quadratic_width(call, floating_dtype(self, target), delta);
  return gradient_of_loss(
      call, grad_output, self, target, reduction,
      ATENFUZZ_SLOPE { return clipped_to(width, x - y); });
}

#undef ATENFUZZ_SLOPE

}  // namespace

void define_loss_gradient(Registry& registry) {
  define(registry, "mse_loss_backward", "grad_output self target reduction", mse_loss_backward);
  define(registry, "smooth_l1_loss_backward", "grad_output self target reduction beta",
         smooth_l1_loss_backward);
  define(registry, "huber_loss_backward", "grad_output self target reduction delta",
         huber_loss_backward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
