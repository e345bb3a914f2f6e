// The activation functions that are made of straight or parabolic pieces, and their derivatives.
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/activation/activation.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ATENFUZZ_HOST_DEVICE Element clamped(const Element& x, const Element& low, const Element& high) {
  return x.is_known() ? minimum(maximum(x, low), high) : unknown(x, x);
}

ATENFUZZ_HOST_DEVICE Element relu6(const Element& x) {
  return clamped(x, whole(x.dtype, 0), whole(x.dtype, 6));
}

/// relu6(x + 3)
ATENFUZZ_HOST_DEVICE Element shifted_relu6(const Element& x) {
  if (x.magnitude() >= 3) return whole(x.dtype, x.is_negative() ? 0 : 6);
  return 3 + x;
}

ATENFUZZ_HOST_DEVICE Element hardswish(const Element& x) {
  if (x.magnitude() >= 3)
    return x.is_negative() ? whole(x.dtype, 0) : approximately(x.dtype, x.real(), 3);
  return x * (3 + x) / 6;
}

// At a kink, autograd promises the slope of least size among those that touch the function.

/// The slope of a function that is flat beyond two limits, and so is given none at them.
ATENFUZZ_HOST_DEVICE Element slope_between(const Element& x, const Element& low,
                                           const Element& high, const Element& inside) {
  if (x.is_nan() || low.is_nan() || high.is_nan()) return unspecified(x.dtype, Exemption::NanOrder);
  return low < x && x < high ? inside : whole(x.dtype, 0);
}

ATENFUZZ_HOST_DEVICE Element hardsigmoid_slope(const Element& x) {
  const Element limit = whole(x.dtype, 3);
  return slope_between(x, -limit, limit, constant(x.dtype, 1.0 / 6));
}

ATENFUZZ_HOST_DEVICE Element hardswish_slope(const Element& x) {
  const Element limit = whole(x.dtype, 3);
  return limit <= x ? whole(x.dtype, 1) : slope_between(x, -limit, limit, 0.5 + (x / 3));
}

ExpectedTensor hardtanh(Call& call, const Tensor& self, const Scalar& min_val,
                        const Scalar& max_val) {
  const Element lowest = cast(min_val.item(), DType::Float64);
  // torch.nn.functional refuses such limits, but the operator is only said to clamp.
  if (cast(max_val.item(), DType::Float64) < lowest) call.may_reject(Exemption::UndocumentedCall);
  return Pointwise(call, {self}, Domain::RealNumbers)
      .with_coefficient(min_val)
      .with_coefficient(max_val)
      .compute<3>(ATENFUZZ_KERNEL(const Element& x, const Element& low, const Element& high) {
        if (x.is_nan()) return x;
        if (low.is_nan() || high.is_nan()) return unspecified(x.dtype, Exemption::NanOrder);
        return clamped(x, low, high);
      });
}

ExpectedTensor hardtanh_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                 const Scalar& min_val, const Scalar& max_val) {
  return plan_gradient(call, grad_output, self)
      .with_coefficient(min_val)
      .with_coefficient(max_val)
      .compute<4>(ATENFUZZ_KERNEL(const Element& grad, const Element& x, const Element& low,
                                  const Element& high) {
        return chain(grad, slope_between(x, low, high, whole(x.dtype, 1)));
      });
}

/// `above` if `x` is above the limit, and otherwise `rest`.
ATENFUZZ_HOST_DEVICE Element if_above(const Element& x, const Element& limit, const Element& above,
                                      const Element& rest) {
  return x == limit ? rest : by_side(x, limit, rest, above);
}

ExpectedTensor threshold(Call& call, const Tensor& self, const Scalar& threshold,
                         const Scalar& value) {
  return Pointwise(call, {self}, Domain::RealNumbers)
      .with_coefficient(threshold)
      .with_coefficient(value)
      .compute<3>(ATENFUZZ_KERNEL(const Element& x, const Element& limit, const Element& rest) {
        return x.is_nan() ? x : if_above(x, limit, x, rest);
      });
}

ExpectedTensor threshold_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                  const Scalar& threshold) {
  return plan_gradient(call, grad_output, self, Domain::RealNumbers)
      .with_coefficient(threshold)
      .compute<3>(ATENFUZZ_KERNEL(const Element& grad, const Element& x, const Element& limit) {
        return chain(grad, if_above(x, limit, whole(x.dtype, 1), whole(x.dtype, 0)));
      });
}

ATENFUZZ_HOST_DEVICE Element absolute_value(const Element& x) { return x.is_negative() ? -x : x; }

ExpectedTensor hardshrink(Call& call, const Tensor& self, const Scalar& lambd) {
  return Pointwise(call, {self}, Domain::Floats)
      .with_coefficient(lambd)
      .compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& width) {
        return x.is_nan() ? x : if_above(absolute_value(x), width, x, whole(x.dtype, 0));
      });
}

ExpectedTensor softshrink(Call& call, const Tensor& self, const Scalar& lambd) {
  require(!lambd.item().is_negative(), "lambd is negative");
  if (!lambd.item().is_finite()) call.may_reject(Exemption::ScalarOutOfRange);
  return Pointwise(call, {self}, Domain::Floats)
      .with_coefficient(lambd)
      .compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& width) {
        const Element shrunk = x.is_negative() ? x + width : x - width;
        return x.is_nan() ? x : if_above(absolute_value(x), width, shrunk, whole(x.dtype, 0));
      });
}

ExpectedTensor shrink_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                               const Scalar& lambd) {
  if (lambd.item().is_negative()) leave_unspecified(Exemption::OutsideDomain);
  return plan_gradient(call, grad_output, self)
      .with_coefficient(lambd)
      .compute<3>(ATENFUZZ_KERNEL(const Element& grad, const Element& x, const Element& width) {
        // Without a width, either function is the identity, which has no kink at zero.
        if (width.is_zero() && !x.is_nan()) return grad;
        return chain(grad, by_side(absolute_value(x), width, whole(x.dtype, 0), whole(x.dtype, 1)));
      });
}

ExpectedTensor leak(Pointwise& plan) {
  return plan.compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& slope) {
    return x.is_nan() ? x : by_side(x, 0, slope * x, x);
  });
}

ExpectedTensor leaky_relu(Call& call, const Tensor& self, const Scalar& negative_slope) {
  return leak(Pointwise(call, {self}, Domain::Floats).with_coefficient(negative_slope));
}

ExpectedTensor leaky_relu_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                   const Scalar& negative_slope, bool self_is_result) {
  require(!self_is_result || cast(negative_slope.item(), DType::Float64).real() >= 0,
          "the result does not show the input's sign");
  return plan_gradient(call, grad_output, self)
      .with_coefficient(negative_slope)
      .compute<3>(ATENFUZZ_KERNEL(const Element& grad, const Element& x, const Element& slope) {
        return chain(grad, by_side(x, 0, slope, whole(x.dtype, 1)));
      });
}

ExpectedTensor prelu(Call& call, const Tensor& self, Tensor weight) {
  if (weight.dtype != self.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  if (weight.rank() > 1) leave_unspecified(Exemption::UndocumentedCall);
  const bool has_channels = self.rank() > 1;
  require(weight.numel() == 1 || (has_channels && weight.numel() == self.shape[1]),
          "there is neither one weight nor one for each channel");
  // The weights run along the channels, and broadcast over the dimensions after them.
  weight.shape.resize(has_channels ? self.rank() - 1 : 0, 1);
  weight.strides.resize(weight.shape.size(), 0);
  Pointwise plan(call, {self, weight}, Domain::Floats);
  return leak(plan);
}

}  // namespace

void define_piecewise(Registry& registry) {
  using enum Domain;
  ATENFUZZ_UNARY("relu6", relu6(x), RealNumbers);
  ATENFUZZ_UNARY("hardsigmoid", shifted_relu6(x) / 6, Floats);
  ATENFUZZ_UNARY("hardswish", hardswish(x), Floats);
  ATENFUZZ_BACKWARD("hardsigmoid_backward", hardsigmoid_slope(x));
  ATENFUZZ_BACKWARD("hardswish_backward", hardswish_slope(x));

  constexpr Writes kWrites = Writes::Pointwise;
  define(registry, "hardtanh", "self min_val max_val", hardtanh, kWrites);
  define(registry, "hardtanh_backward", "grad_output self min_val max_val", hardtanh_backward,
         kWrites);
  define(registry, "threshold", "self threshold value", threshold, kWrites);
  define(registry, "threshold_backward", "grad_output self threshold", threshold_backward, kWrites);
  define(registry, "hardshrink", "self lambd", hardshrink, kWrites);
  define(registry, "hardshrink_backward", "grad_out self lambd", shrink_backward, kWrites);
  define(registry, "softshrink", "self lambd", softshrink, kWrites);
  define(registry, "softshrink_backward", "grad_output self lambd", shrink_backward, kWrites);
  define(registry, "leaky_relu", "self negative_slope", leaky_relu, kWrites);
  define(registry, "leaky_relu_backward", "grad_output self negative_slope self_is_result",
         leaky_relu_backward, kWrites);
  define(registry, "prelu", "self weight", prelu);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
