// What the derivatives of the activation functions share.
#pragma once

#include <string_view>

#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/formula.hpp"
#include "reference_impl/ops/pointwise/table.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The chain rule. A gradient may be masked rather than multiplied by zero.
ATENFUZZ_OUT_OF_LINE inline Element chain(const Element& grad, const Element& slope) {
  if (!slope.is_known()) return unknown(slope, slope);
  if (is_one(slope)) return grad;
  if (slope.is_zero() && slope.error == 0) return either(slope, grad * slope);
  return grad * slope;
}

/// The same for a slope that is a product, whose factors the gradient may meet one at a time.
ATENFUZZ_OUT_OF_LINE inline Element chain(const Element& grad, const Element& first,
                                          const Element& second) {
  return either(chain(grad, first * second), either(grad * first * second, grad * second * first));
}

template <class Formula>
void define_backward(Registry& registry, std::string_view name, Formula formula) {
  const auto evaluate = [formula](Call& call, const Tensor& grad_output, const Tensor& self) {
    return plan_gradient(call, grad_output, self).compute<2>(formula);
  };
  define_taking<Tensor, Tensor>(registry, name, "grad_output self", evaluate, Writes::Pointwise);
}

/// The backward operator of a function without options, whose derivative at `x` is `slope`.
#define ATENFUZZ_BACKWARD(name, slope)                                                        \
  define_backward(registry, name,                                                             \
                  [] ATENFUZZ_HOST_DEVICE(const Element& grad, const Element& x) -> Element { \
                    return chain(grad, slope);                                                \
                  })

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
