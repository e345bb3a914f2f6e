// The gamma function's logarithm, its derivatives, the incomplete ones, and zeta.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/formula.hpp"
#include "reference_impl/ops/pointwise/table.hpp"
#include "reference_impl/ops/special/accuracy.hpp"
#include "reference_impl/ops/special/gamma.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

constexpr double kMaxPolygammaOrder = 20;
constexpr double kMaxZetaExponent = 100;
constexpr double kMaxGammaShape = 1000;

ATENFUZZ_OUT_OF_LINE Element log_gamma(const Element& x) {
  return ATENFUZZ_SPECIAL(x, std::lgamma(z), 16, 1);
}

ATENFUZZ_OUT_OF_LINE Element polygamma_of(double order, const Element& x) {
  if (x.is_nan()) return x;
  // The documentation gives this one pole a value.
  if (order == 0 && x.is_zero() && !std::signbit(x.real())) return exact(x.dtype, -HUGE_VAL);
  if (is_gamma_pole(x.real())) {
    // Only an odd order has the same limit from both sides.
    const bool has_limit = x.is_finite() && std::fmod(order, 2) == 1;
    return has_limit ? exact(x.dtype, HUGE_VAL) : unspecified(x.dtype, Exemption::OutsideDomain);
  }
  if (order == 0) return ATENFUZZ_SPECIAL(x, digamma(z), 16, 3);
  if (!x.is_finite()) return unspecified(x.dtype, Exemption::OutsideDomain);
  if (order > kMaxPolygammaOrder) return unspecified(x.dtype, Exemption::UnknownAccuracy);
  // The factorial may come from its logarithm, whose rounding it magnifies.
  const double factor = -std::pow(-1, order) * std::tgamma(order + 1);
  return ATENFUZZ_SPECIAL(x, factor * hurwitz_zeta(order + 1, z), 32 + (8 * order));
}

ExpectedTensor polygamma(Call& call, std::int64_t n, const Tensor& self) {
  require(n >= 0, "the order is negative");
  const auto order = static_cast<double>(n);
  return Pointwise(call, {self}, Domain::ToRealFloat).compute<1>(ATENFUZZ_KERNEL(const Element& x) {
    return polygamma_of(order, x);
  });
}

ExpectedTensor multivariate_log_gamma(Call& call, const Tensor& self, std::int64_t p) {
  require(p >= 1, "p is not positive");
  if (self.dtype == DType::Bool ||
      (is_integral(self.dtype) && call.release() < Release{1, 10, 0})) {
    call.may_reject(Exemption::UndefinedForDType);
  }
  if (p > 64 || self.numel() * p > kMaxElements) decline("the call is too much work");
  const auto count = static_cast<int>(p);
  ExpectedTensor output =
      Pointwise(call, {self}, Domain::ToRealFloat).compute<1>(ATENFUZZ_KERNEL(const Element& x) {
        if (x.real() <= (count - 1) / 2.0) return unspecified(x.dtype, Exemption::OutsideDomain);
        Sum sum(x.dtype);
        sum.include(constant(x.dtype, count * (count - 1) * std::log(std::numbers::pi) / 4));
        for (int i = 0; i < count; ++i) sum.include(log_gamma((-i / 2.0) + x));
        return sum.result();
      });
  const auto is_outside = [](const Expectation& element) {
    return element.exemption == Exemption::OutsideDomain || std::isnan(element.value.real);
  };
  if (std::ranges::any_of(output.elements, is_outside)) call.may_reject(Exemption::OutsideDomain);
  return output;
}

ATENFUZZ_OUT_OF_LINE Element zeta(const Element& x, const Element& q) {
  if (x.is_nan() || q.is_nan()) return x + q;
  const double s = x.real();
  const bool has_real_terms = q.real() > 0 || (s == std::floor(s) && !is_gamma_pole(q.real()));
  if (!x.is_finite() || !q.is_finite() || s <= 1 || !has_real_terms) {
    return unspecified(x.dtype, Exemption::OutsideDomain);
  }
  if (s > kMaxZetaExponent) return unspecified(x.dtype, Exemption::UnknownAccuracy);
  return ATENFUZZ_SPECIAL(q, hurwitz_zeta(s, z), 32 + (2 * s));
}

/// The regularised incomplete gamma function P(a, x), or Q = 1 - P if `is_upper`.
ATENFUZZ_OUT_OF_LINE Element incomplete_gamma(const Element& shape, const Element& limit,
                                              bool is_upper) {
  const DType dtype = shape.dtype;
  const double a = shape.real();
  const double x = limit.real();
  if (shape.is_nan() || limit.is_nan()) return shape + limit;
  if (a < 0 || x < 0 || (a == 0 && x == 0)) return exact(dtype, std::nan(""));
  if (!shape.is_finite()) return unspecified(dtype, Exemption::OutsideDomain);
  if (a == 0 || x == 0 || std::isinf(x)) return whole(dtype, (x == 0) == is_upper ? 1 : 0);
  if (a > kMaxGammaShape) return unspecified(dtype, Exemption::UnknownAccuracy);

  const bool by_series = x < a + 1;
  const double log_power = a * std::log(x);
  const double log_factorial = std::lgamma(a + 1);
  const double part = std::exp(log_power - x - log_factorial) *
                      (by_series ? lower_gamma_series(a, x) : upper_gamma_fraction(a, x));
  // The exponential magnifies the rounding of each term of its argument.
  const double magnified =
      part * (std::fabs(log_power) + x + std::fabs(log_factorial) + std::fabs(std::log(a)));
  return within(dtype, by_series == is_upper ? 1 - part : part,
                working_epsilon(dtype) * (32 + (4 * magnified)));
}

}  // namespace

void define_gamma(Registry& registry) {
  using enum Domain;
  ATENFUZZ_UNARY("lgamma", log_gamma(x), ToRealFloat);
  ATENFUZZ_UNARY("digamma", polygamma_of(0, x), ToRealFloat);
  ATENFUZZ_BINARY("igamma", incomplete_gamma(x, y, false), Floats);
  ATENFUZZ_BINARY("igammac", incomplete_gamma(x, y, true), Floats);
  ATENFUZZ_BINARY("special_zeta", zeta(x, y), ToRealFloat);
  define(registry, "polygamma", "n self", polygamma, Writes::Pointwise);
  define(registry, "mvlgamma", "self p", multivariate_log_gamma, Writes::Pointwise);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
