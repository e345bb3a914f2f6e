// The operators that log_sigmoid and prelu are made of, and that autograd calls for them.
#include "reference_impl/ops/activation/activation.hpp"
#include "reference_impl/ops/layer.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ATENFUZZ_HOST_DEVICE Element decay_from_zero(const Element& x) {
  return exp_of(x.is_negative() ? x : -x);
}

Outputs log_sigmoid_forward(Call& call, const Tensor& self) {
  Pointwise plan(call, {self}, Domain::Floats);
  return outputs_of(plan.compute<1>(ATENFUZZ_KERNEL(const Element& x) {
    return minimum(x, whole(x.dtype, 0)) - log1p_of(decay_from_zero(x));
  }),
                    auxiliary_output(self.dtype));
}

/// The buffer must be one that the forward pass could have saved. On the CPU that is exp(-|x|).
ExpectedTensor log_sigmoid_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                    const Tensor& buffer) {
  floating_dtype(self, buffer);
  presume(buffer.shape == self.shape);
  return plan_gradient(call, grad_output, self)
      .with(buffer)
      .compute<3>(ATENFUZZ_KERNEL(const Element& grad, const Element& x, const Element& saved) {
        const Element decay = decay_from_zero(x);
        if (!same_value(saved, decay) && !(std::fabs(saved.real() - decay.real()) <= decay.error)) {
          return unspecified(x.dtype, Exemption::BrokenAssumption);
        }
        const Element small = decay / (1 + decay);
        return chain(grad, x.is_negative() ? 1 - small : small);
      });
}

/// The gradient of the weight has the input's shape: autograd sums it.
Outputs prelu_kernel_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                              const Tensor& weight) {
  floating_dtype(self, weight);
  presume(broadcast(self.shape, weight.shape) == self.shape);
  Outputs outputs;
  for (const bool of_weight : {false, true}) {
    outputs.tensors.push_back(
        plan_gradient(call, grad_output, self)
            .with(weight)
            .compute<3>(ATENFUZZ_KERNEL(const Element& grad, const Element& x, const Element& w) {
              return chain(grad,
                           by_side(x, 0, of_weight ? x : w, whole(x.dtype, of_weight ? 0 : 1)));
            }));
  }
  return outputs;
}

}  // namespace

void define_activation_kernels(Registry& registry) {
  define(registry, "log_sigmoid_forward", "self", log_sigmoid_forward);
  define(registry, "log_sigmoid_backward", "grad_output self buffer", log_sigmoid_backward);
  define(registry, "_prelu_kernel_backward", "grad_output self weight", prelu_kernel_backward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
