// The relatives of the error function and of the normal distribution.
#include <cmath>
#include <numbers>

#include "reference_impl/ops/pointwise/formula.hpp"
#include "reference_impl/ops/pointwise/table.hpp"
#include "reference_impl/ops/special/accuracy.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

constexpr int kNewtonSteps = 8;

/// exp(x²) · erfc(x). Where erfc underflows, its asymptotic series has converged.
ATENFUZZ_OUT_OF_LINE double scaled_erfc(double x) {
  if (!(x > 25)) {
    // The exponential would magnify the rounding of the square.
    const double lost = x > 0 ? std::fma(x, x, -(x * x)) : 0;
    return std::exp(x * x) * (1 + lost) * std::erfc(x);
  }
  double sum = 1;
  for (int k = 8; k > 0; --k) sum = 1 - (sum * (k - 0.5) / (x * x));
  return sum * std::numbers::inv_sqrtpi / x;
}

/// For q up to one half. The logarithm of erfc is concave, so Newton's method converges on it.
ATENFUZZ_OUT_OF_LINE double inverse_erfc(double q) {
  if (q <= 0) return q == 0 ? HUGE_VAL : std::nan("");
  double x = std::sqrt(-std::log(q));
  for (int step = 0; step < kNewtonSteps; ++step) {
    const double scaled = scaled_erfc(x);
    x += (std::log(scaled) - (x * x) - std::log(q)) * scaled / (2 * std::numbers::inv_sqrtpi);
  }
  return x;
}

ATENFUZZ_OUT_OF_LINE double inverse_erf(double y) {
  if (std::fabs(y) > 0.5) return std::copysign(inverse_erfc(1 - std::fabs(y)), y);
  double x = 0;
  for (int step = 0; step < kNewtonSteps; ++step) {
    x += (y - std::erf(x)) * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
  }
  return x;
}

ATENFUZZ_HOST_DEVICE double normal_quantile(double p) {
  return std::numbers::sqrt2 * (p < 0.25 ? -inverse_erfc(2 * p) : inverse_erf((2 * p) - 1));
}

ATENFUZZ_OUT_OF_LINE double log_normal_cdf(double x) {
  const double t = x / std::numbers::sqrt2;
  return t < 0 ? std::log(scaled_erfc(-t) / 2) - (t * t) : std::log1p(-std::erfc(t) / 2);
}

}  // namespace

void define_normal(Registry& registry) {
  using enum Domain;
  ATENFUZZ_UNARY("erfinv", ATENFUZZ_SPECIAL(x, inverse_erf(z)), ToRealFloat);
  ATENFUZZ_UNARY("special_erfcx", ATENFUZZ_SPECIAL(x, scaled_erfc(z)), ToRealFloat);
  ATENFUZZ_UNARY("special_ndtr", normal_cdf(x), ToRealFloat);
  ATENFUZZ_UNARY("special_log_ndtr", ATENFUZZ_SPECIAL(x, log_normal_cdf(z)), ToRealFloat);
  ATENFUZZ_UNARY("special_ndtri", ATENFUZZ_SPECIAL(x, normal_quantile(z)), ToRealFloat);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
