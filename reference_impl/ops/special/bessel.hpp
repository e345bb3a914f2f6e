// The modified Bessel functions and Airy's, in double.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "reference_impl/core/complex.hpp"
#include "reference_impl/ops/special/accuracy.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// Hankel's asymptotic series in 1 / z, up to its least term, which is about exp(-2 |z|).
ATENFUZZ_OUT_OF_LINE inline Complex hankel_series(double order, Complex z) {
  const Complex reciprocal = 1 / z;
  Complex term{1, 0};
  Complex sum = term;
  for (int k = 1; k < 2 * modulus(z) && !is_negligible(modulus(term), 1); ++k) {
    const double odd = (2 * k) - 1;
    term = ((4 * order * order) - (odd * odd)) / (8 * k) * reciprocal * term;
    sum = sum + term;
  }
  return sum;
}

/// exp(-|x|) · I(x), of order 0 or 1.
ATENFUZZ_OUT_OF_LINE inline double scaled_bessel_i(int order, double x) {
  const double size = std::fabs(x);
  if (std::isinf(x)) return 0;
  if (size > 20) {
    const double sum = hankel_series(order, {-size, 0}).real;
    return std::pow(x / size, order) * sum / std::sqrt(2 * std::numbers::pi) / std::sqrt(size);
  }
  double sum = 1;
  double term = 1;
  for (int k = 1; !is_negligible(term, sum); ++k) {
    term *= x * x / (4 * k * (k + order));
    sum += term;
  }
  return std::pow(x / 2, order) * sum * std::exp(-size);
}

/// exp(x) · K(x), for a finite x > 0 and an order of 0 or 1, or one between them if x is not tiny.
/// The trapezoidal rule converges geometrically on the integral of exp(-x cosh t) cosh(order · t).
ATENFUZZ_OUT_OF_LINE inline double scaled_bessel_k(double order, double x) {
  if (x < 1e-20) return order == 0 ? std::numbers::ln2 - std::log(x) - std::numbers::egamma : 1 / x;
  const double step = std::min(0.1875, 0.4 / std::sqrt(x));
  double sum = 0.5;
  double term = 1;
  for (int k = 1; !is_negligible(term, sum); ++k) {
    const double half_sinh = std::sinh(k * step / 2);
    term = std::exp(-2 * (x * half_sinh) * half_sinh) * std::cosh(order * k * step);
    sum += term;
  }
  return step * sum;
}

/// Its error is up to `kAiryError`, near -7, where neither series is at its best.
inline constexpr double kAiryError = 1e-10;

ATENFUZZ_OUT_OF_LINE inline double airy_ai(double x) {
  using std::numbers::pi;
  const double phase = 2 * std::pow(std::fabs(x), 1.5) / 3;
  if (x > 1000) return 0;
  if (x > 1) return std::sqrt(x / 3) / pi * scaled_bessel_k(1.0 / 3, phase) * std::exp(-phase);
  if (x < -7) {
    const Complex wave = unit_circle(phase - (pi / 4)) * hankel_series(1.0 / 3, {0, -phase});
    return wave.real / std::sqrt(pi * std::sqrt(-x));
  }
  // The power series of y'' = x y, from the value and the slope at zero.
  double from_value = 0.35502805388781723926;
  double from_slope = -0.25881940379280679841 * x;
  double sum = 0;
  for (int k = 3; k < 100; k += 3) {
    sum += from_value + from_slope;
    from_value *= x * x * x / (k * (k - 1));
    from_slope *= x * x * x / (k * (k + 1));
  }
  return sum;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
