// Pointwise operators that are built on a logarithm.
#include <cmath>
#include <numbers>
#include <optional>

#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/formula.hpp"
#include "reference_impl/ops/pointwise/table.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The logarithm of the sum of two powers, in the base whose natural logarithm is `unit`.
ATENFUZZ_OUT_OF_LINE Element log_add_exp(const Element& x, const Element& y, double unit) {
  const Element greater = maximum(x, y);
  if (!x.is_finite() || !y.is_finite()) return greater;
  const Element gap = minimum(x, y) - greater;
  // A gap that overflows leaves nothing to add.
  return greater + (gap.is_known() ? log1p_of(exp_of(unit * gap)) / unit : whole(x.dtype, 0));
}

/// A product with a logarithm, which is taken to be zero if `x` is.
ATENFUZZ_HOST_DEVICE Element x_times(const Element& x, double logarithm, const Element& y) {
  if (x.is_zero() && !y.is_nan()) return x;
  if (logarithm == 0 || !std::isfinite(logarithm)) return x * exact(x.dtype, logarithm);
  return x * approximately(x.dtype, logarithm, 3);
}

ATENFUZZ_HOST_DEVICE Element entropy(const Element& x) {
  return x.is_negative() ? exact(x.dtype, -HUGE_VAL) : x_times(-x, std::log(x.real()), x);
}

/// Without a margin, the limits are infinite. Past one half, the documented cases overlap.
double clamping_margin(const std::optional<double>& eps) {
  if (eps && (std::isnan(*eps) || *eps < 0 || *eps > 0.5))
    leave_unspecified(Exemption::OutsideDomain);
  return eps.value_or(-HUGE_VAL);
}

ExpectedTensor logit(Call& call, const Tensor& self, const std::optional<double>& eps) {
  const double margin = clamping_margin(eps);
  return Pointwise(call, {self}, Domain::ToRealFloat).compute<1>(ATENFUZZ_KERNEL(const Element& x) {
    const Element low = constant(x.dtype, margin);
    const Element p = minimum(maximum(x, low), 1 - low);
    if (p.is_zero() && p.error == 0) return exact(x.dtype, -HUGE_VAL);
    return is_one(p) ? exact(x.dtype, HUGE_VAL) : log_of(p / (1 - p));
  });
}

ExpectedTensor logit_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                              const std::optional<double>& eps) {
  const double margin = clamping_margin(eps);
  return plan_gradient(call, grad_output, self)
      .compute<2>(ATENFUZZ_KERNEL(const Element& grad, const Element& x) {
        const double inset = std::min(x.real(), 1 - x.real());
        if (std::fabs(inset - margin) <= epsilon(x.dtype)) {
          return unspecified(x.dtype, Exemption::AtAJump);
        }
        if (inset < margin) return whole(x.dtype, 0);
        return inset > 0 ? grad / (x * (1 - x)) : unspecified(x.dtype, Exemption::OutsideDomain);
      });
}

}  // namespace

void define_logarithm(Registry& registry) {
  using enum Domain;
  ATENFUZZ_BINARY("logaddexp", log_add_exp(x, y, 1), Floats);
  ATENFUZZ_BINARY("logaddexp2", log_add_exp(x, y, std::numbers::ln2), Floats);
  ATENFUZZ_BINARY("xlogy", x_times(x, std::log(y.real()), y), ToRealFloat);
  ATENFUZZ_BINARY("special_xlog1py", x_times(x, std::log1p(y.real()), y), ToRealFloat);
  ATENFUZZ_UNARY("special_entr", entropy(x), ToRealFloat);
  define(registry, "logit", "self eps", logit, Writes::Pointwise);
  define(registry, "logit_backward", "grad_output self eps", logit_backward, Writes::Pointwise);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
