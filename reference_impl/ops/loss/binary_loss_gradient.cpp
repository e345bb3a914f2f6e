// The gradients of the losses of two outcomes.
#include <cstdint>

#include "reference_impl/ops/loss/compared.hpp"
#include "reference_impl/ops/loss/gradient.hpp"
#include "reference_impl/ops/pointwise/formula.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor binary_cross_entropy_backward(Call& call, const Tensor& grad_output,
                                             const Tensor& self, const Tensor& target,
                                             const OptionalTensor& weight, std::int64_t reduction) {
  const DType dtype = floating_dtype(grad_output, self, target);
  presume(self.shape == target.shape);  // as its forward requires
  Compared pair = of_one_shape(call, self, target);
  const Staged x = pair.input;
  const Staged y = pair.target;
  const Staged w = pair.weights(weight);
  const Staged grad =
      gradient_of_each(pair.work, grad_output, pair.shape, reduction, whole(dtype, 1));
  const Element count =
      count_in(dtype, loss_reduction(reduction) == LossReduction::Mean ? x.count : 1);
  // Loss.cpp keeps the gradient finite with this floor, as the clamped logarithm does the loss.
  const Element floor = real_in(dtype, 1e-12);
  const Staged gradient = pair.work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        if (x[i].real() < 0 || x[i].real() > 1 || x[i].is_nan()) {
          return unspecified(dtype, Exemption::OutsideDomain);
        }
        const Element spread = inexact::max(x[i] * (1 - x[i]), floor);
        // A mean may be divided last, after the product has overflowed.
        return grad[i] * (x[i] - y[i]) / spread * w[i] / count;
      });
  return pair.work.output(gradient, pair.shape);
}

ExpectedTensor soft_margin_loss_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                         const Tensor& target, std::int64_t reduction) {
  floating_dtype(grad_output, self, target);
  Compared pair = of_one_shape(call, self, target);
  const Staged x = pair.input;
  const Staged y = pair.target;
  const Staged grad = gradient_of_each(pair.work, grad_output, pair.shape, reduction);
  const Staged gradient = pair.work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        if (!y[i].is_finite()) return unspecified(y[i].dtype, Exemption::OutsideDomain);
        return -y[i] * sigmoid_of(-y[i] * x[i]) * grad[i];
      });
  return pair.work.output(gradient, pair.shape);
}

}  // namespace

void define_binary_loss_gradient(Registry& registry) {
  define(registry, "binary_cross_entropy_backward", "grad_output self target weight reduction",
         binary_cross_entropy_backward);
  define(registry, "soft_margin_loss_backward", "grad_output self target reduction",
         soft_margin_loss_backward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
