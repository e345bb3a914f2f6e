// The activation functions that are built on an exponential, and their derivatives.
#include <cmath>
#include <numbers>
#include <optional>
#include <string>

#include "reference_impl/ops/activation/activation.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// scale · x above zero, and scale · alpha · (exp(rate · x) - 1) below it.
struct ExponentialLinear {
  Element alpha;
  Element scale;
  Element rate;

  ATENFUZZ_HOST_DEVICE Element operator()(const Element& x) const {
    return x.is_nan() ? x : by_side(x, 0, scale * alpha * (-1 + exp_of(rate * x)), scale * x);
  }
};

ExpectedTensor elu(Call& call, const Tensor& self, const Scalar& alpha, const Scalar& scale,
                   const Scalar& input_scale) {
  Pointwise plan(call, {self}, Domain::Floats);
  return plan.compute<1>(ExponentialLinear{plan.coefficient(alpha), plan.coefficient(scale),
                                           plan.coefficient(input_scale)});
}

ExpectedTensor selu(Call& call, const Tensor& self) {
  return elu(call, self, Scalar(1.6732632423543772848), Scalar(1.0507009873554804934),
             Scalar::one());
}

ExpectedTensor celu(Call& call, const Tensor& self, const Scalar& alpha) {
  require(!alpha.item().is_zero(), "alpha is zero");
  Pointwise plan(call, {self}, Domain::Floats);
  const Element one = whole(plan.dtype(), 1);
  const Element width = plan.coefficient(alpha);
  const Element rate = one / width;
  if (!rate.is_known()) call.may_reject(Exemption::ScalarOutOfRange);
  return plan.compute<1>(ExponentialLinear{width, one, rate});
}

ExpectedTensor elu_backward(Call& call, const Tensor& grad_output, const Scalar& alpha,
                            const Scalar& scale, const Scalar& input_scale, bool is_result,
                            const Tensor& self_or_result) {
  require(!is_result || cast(alpha.item(), DType::Float64).real() >= 0,
          "the result does not show the input's sign");
  Pointwise plan = plan_gradient(call, grad_output, self_or_result);
  const Element factor = plan.coefficient(scale);
  const Element depth = factor * plan.coefficient(alpha);
  const Element rate = plan.coefficient(input_scale);
  return plan.compute<2>(ATENFUZZ_KERNEL(const Element& grad, const Element& x) {
    const Element below = is_result ? chain(grad, rate, x + depth)
                                    : either(chain(grad, rate, depth * exp_of(rate * x)),
                                             chain(grad, rate, depth) * exp_of(rate * x));
    return by_side(x, 0, below, chain(grad, factor));
  });
}

/// log(1 + exp(x)), without the power that would overflow.
ATENFUZZ_HOST_DEVICE Element softplus_of(const Element& x) {
  return x.is_negative() ? log1p_of(exp_of(x)) : x + log1p_of(exp_of(-x));
}

/// `curved`, or `straight` past the threshold. Near it, rounding may put `scaled` on either side.
ATENFUZZ_HOST_DEVICE Element up_to_threshold(const Element& scaled, const Element& threshold,
                                             const Element& curved, const Element& straight) {
  if (!scaled.is_known() || !threshold.is_known()) return unknown(scaled, threshold);
  if (std::fabs(scaled.real() - threshold.real()) <= scaled.error + threshold.error) {
    return either(curved, straight, Exemption::AtAJump);
  }
  return threshold < scaled ? straight : curved;
}

ExpectedTensor softplus(Call& call, const Tensor& self, const Scalar& beta,
                        const Scalar& threshold) {
  Pointwise plan(call, {self}, Domain::Floats);
  const Element sharpness = plan.coefficient(beta);
  const Element limit = plan.coefficient(threshold);
  return plan.compute<1>(ATENFUZZ_KERNEL(const Element& x) {
    const Element scaled = sharpness * x;
    return up_to_threshold(scaled, limit, softplus_of(scaled) / sharpness, x);
  });
}

ExpectedTensor softplus_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                 const Scalar& beta, const Scalar& threshold) {
  Pointwise plan = plan_gradient(call, grad_output, self);
  const Element sharpness = plan.coefficient(beta);
  const Element limit = plan.coefficient(threshold);
  return plan.compute<2>(ATENFUZZ_KERNEL(const Element& grad, const Element& x) {
    const Element scaled = sharpness * x;
    if (scaled.is_nan()) return unspecified(x.dtype, Exemption::NanOrder);
    return up_to_threshold(scaled, limit, chain(grad, sigmoid_of(scaled)), grad);
  });
}

bool uses_tanh(const std::optional<std::string>& approximate) {
  require(!approximate || approximate == "none" || approximate == "tanh",
          "approximate is neither none nor tanh");
  return approximate == "tanh";
}

// GELU's approximation of the normal distribution function is (1 + tanh(kRate · cubic)) / 2.
constexpr double kGeluCubic = 0.044715;
constexpr double kGeluRate = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;

/// Past ±10 both distribution functions are flat, and the powers of `x` would only overflow.
ATENFUZZ_HOST_DEVICE Element short_of_flat(const Element& x) {
  return x.is_finite() && x.magnitude() > 10 ? whole(x.dtype, x.is_negative() ? -10 : 10) : x;
}

ATENFUZZ_HOST_DEVICE Element gelu_tanh(const Element& x) {
  return tanh_of(kGeluRate * (x + (kGeluCubic * x * x * x)));
}

ExpectedTensor gelu(Call& call, const Tensor& self, const std::optional<std::string>& approximate) {
  const bool is_approximate = uses_tanh(approximate);
  return Pointwise(call, {self}, Domain::Floats).compute<1>(ATENFUZZ_KERNEL(const Element& x) {
    const Element near = short_of_flat(x);
    const Element share = is_approximate ? 0.5 * (1 + gelu_tanh(near)) : normal_cdf(near);
    return x * share;
  });
}

ExpectedTensor gelu_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                             const std::optional<std::string>& approximate) {
  const bool is_approximate = uses_tanh(approximate);
  if (is_integral(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return plan_gradient(call, grad_output, self)
      .compute<2>(ATENFUZZ_KERNEL(const Element& grad, const Element& point) {
        const Element x = short_of_flat(point);
        if (!is_approximate) {
          return chain(grad, normal_cdf(x) + (kGeluRate / 2 * x * exp_of(-0.5 * x * x)));
        }
        const Element t = gelu_tanh(x);
        const Element inner_slope = kGeluRate * (1 + (3 * kGeluCubic * x * x));
        return chain(grad, 0.5 * (1 + t + (x * (1 - (t * t)) * inner_slope)));
      });
}

ATENFUZZ_HOST_DEVICE Element log_sigmoid(const Element& x) {
  return x.is_negative() ? x - softplus_of(x) : -softplus_of(-x);
}

ATENFUZZ_HOST_DEVICE Element silu_slope(const Element& x) {
  const Element s = sigmoid_of(x);
  return s * (1 + (x * (1 - s)));
}

ATENFUZZ_HOST_DEVICE Element mish_slope(const Element& x) {
  const Element t = tanh_of(softplus_of(x));
  return t + (x * sigmoid_of(x) * (1 - (t * t)));
}

ExpectedTensor mish_backward(Call& call, const Tensor& grad_output, const Tensor& self) {
  // Nothing says whether the result is promoted, or like self, as its gradient would be.
  if (grad_output.dtype != self.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  return plan_gradient(call, grad_output, self)
      .compute<2>(ATENFUZZ_KERNEL(const Element& grad, const Element& x) {
        return chain(grad, mish_slope(x));
      });
}

/// The derivative is conjugated, as autograd has it for a complex function.
template <bool IsTanh>
ExpectedTensor backward_from_output(Call& call, const Tensor& grad_output, const Tensor& output) {
  return plan_gradient(call, grad_output, output, Domain::Inexact)
      .compute<2>(ATENFUZZ_KERNEL(const Element& grad, const Element& result) {
        const Element y = exact(result.dtype, conjugate(result.complex()));
        return IsTanh ? chain(grad, 1 - (y * y)) : chain(grad, y, 1 - y);
      });
}

}  // namespace

void define_smooth(Registry& registry) {
  using enum Domain;
  ATENFUZZ_UNARY("silu", x * sigmoid_of(x), Floats);
  ATENFUZZ_UNARY("mish", x * tanh_of(softplus_of(x)), Floats);
  ATENFUZZ_UNARY("log_sigmoid", log_sigmoid(x), Floats, Yields::Same, Writes::Whole);
  ATENFUZZ_BACKWARD("silu_backward", silu_slope(x));

  constexpr Writes kWrites = Writes::Pointwise;
  define(registry, "elu", "self alpha scale input_scale", elu, kWrites);
  define(registry, "selu", "self", selu, kWrites);
  define(registry, "celu", "self alpha", celu, kWrites);
  define(registry, "elu_backward", "grad_output alpha scale input_scale is_result self_or_result",
         elu_backward, kWrites);
  define(registry, "softplus", "self beta threshold", softplus, kWrites);
  define(registry, "softplus_backward", "grad_output self beta threshold", softplus_backward,
         kWrites);
  define(registry, "gelu", "self approximate", gelu, kWrites);
  define(registry, "gelu_backward", "grad_output|grad self approximate", gelu_backward, kWrites);
  define(registry, "mish_backward", "grad_output self", mish_backward, kWrites);
  define(registry, "sigmoid_backward", "grad_output output", backward_from_output<false>, kWrites);
  define(registry, "tanh_backward", "grad_output output", backward_from_output<true>, kWrites);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
