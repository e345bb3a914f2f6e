// The relatives of the gamma function, in double.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "reference_impl/ops/special/accuracy.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

inline constexpr int kBernoulliCount = 8;

/// The Bernoulli number B(2k), for k from 1 to `kBernoulliCount`.
ATENFUZZ_HOST_DEVICE inline double even_bernoulli(int k) {
  constexpr std::array<double, kBernoulliCount> kNumbers = {
      1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6, -3617.0 / 510};
  return kNumbers[k - 1];
}

ATENFUZZ_HOST_DEVICE inline bool is_gamma_pole(double x) { return x <= 0 && x == std::floor(x); }

/// By reflection, recurrence and Stirling's series. `x` is not a pole.
ATENFUZZ_OUT_OF_LINE inline double digamma(double x) {
  double sum = 0;
  if (x < 0) {
    sum = -std::numbers::pi / std::tan(std::numbers::pi * (x - std::rint(x)));
    x = 1 - x;
  }
  while (x < 10) sum -= 1 / x++;
  double power = 1;
  for (int k = 1; k <= kBernoulliCount; ++k) {
    power /= x * x;
    sum -= even_bernoulli(k) * power / (2 * k);
  }
  return sum + std::log(x) - (0.5 / x);
}

/// The sum of (q + k)^-s over k, for s > 1 and q > 0: the first terms, then Euler and Maclaurin's
/// formula, which needs q to be well above s.
ATENFUZZ_OUT_OF_LINE inline double zeta_series(double s, double q) {
  double sum = 0;
  while (q < (2 * s) + 20) sum += std::pow(q++, -s);
  double tail = (1 / (s - 1)) + (0.5 / q);
  double factor = s / (2 * q * q);
  for (int k = 1; k <= kBernoulliCount; ++k) {
    tail += even_bernoulli(k) * factor;
    factor *= (s + (2 * k) - 1) * (s + (2 * k)) / (((2 * k) + 1) * ((2 * k) + 2) * q * q);
  }
  return sum + (tail * std::pow(q, 1 - s));
}

/// Hurwitz's zeta function. If q is negative, s is whole and q is not.
ATENFUZZ_HOST_DEVICE inline double hurwitz_zeta(double s, double q) {
  if (q > 0) return zeta_series(s, q);
  const double negative_terms = zeta_series(s, std::ceil(q) - q) - zeta_series(s, 1 - q);
  return zeta_series(s, q - std::floor(q)) + (std::pow(-1, s) * negative_terms);
}

/// The series of P(a, x), less the factor x^a e^-x / Γ(a + 1). It is quick for x below a + 1.
ATENFUZZ_OUT_OF_LINE inline double lower_gamma_series(double a, double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; !is_negligible(term, sum); ++k) {
    term *= x / (a + k);
    sum += term;
  }
  return sum;
}

/// Legendre's continued fraction for Q(a, x), less the same factor, for x above a + 1.
ATENFUZZ_OUT_OF_LINE inline double upper_gamma_fraction(double a, double x) {
  double tail = 0;
  for (int k = 200; k > 0; --k) tail = k * (k - a) / (x + (2 * k) + 1 - a - tail);
  return a / (x + 1 - a - tail);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
