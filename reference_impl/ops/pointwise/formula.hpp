// Lets a formula in elements be written as on paper, with plain numbers and elementary functions.
//
// Unlike those of core/elementary.hpp, these functions take an element that has an error already.
#pragma once

#include <algorithm>
#include <cmath>

#include "reference_impl/core/elementary.hpp"
#include "reference_impl/ops/backend.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// A number in a formula, which an implementation may round to the dtype.
ATENFUZZ_HOST_DEVICE inline Element constant(DType dtype, double value) {
  return convert(exact(DType::Float64, value), dtype);
}

ATENFUZZ_HOST_DEVICE inline Element operator+(double a, const Element& b) {
  return constant(b.dtype, a) + b;
}
ATENFUZZ_HOST_DEVICE inline Element operator-(double a, const Element& b) {
  return constant(b.dtype, a) - b;
}
ATENFUZZ_HOST_DEVICE inline Element operator*(double a, const Element& b) {
  return constant(b.dtype, a) * b;
}
ATENFUZZ_HOST_DEVICE inline Element operator/(const Element& a, double b) {
  return a / constant(a.dtype, b);
}

/// A real function that only rises or only falls, and that libraries compute to within `ulps`.
template <class Function>
ATENFUZZ_HOST_DEVICE Element monotonic(const Element& x, double ulps, Function function) {
  if (!x.is_known()) return unknown(x, x);
  const double value = function(x.real());
  if (!x.is_finite() && !std::isfinite(value)) return exact(x.dtype, value);
  Element result = approximately(x.dtype, value, ulps);
  if (x.error == 0) return result;
  const double below = function(x.real() - x.error);
  const double above = function(x.real() + x.error);
  if (std::isnan(below) && std::isnan(above)) return result;
  if (!std::isfinite(below) || !std::isfinite(above)) {
    return unspecified(x.dtype, Exemption::EvaluationOrder);
  }
  const double drift = std::max(std::fabs(below - value), std::fabs(above - value));
  return rounded(x.dtype, value, result.error + drift, 1);
}

ATENFUZZ_OUT_OF_LINE inline Element exp_of(const Element& x) {
  return monotonic(x, 3, [](double v) { return std::exp(v); });
}
ATENFUZZ_OUT_OF_LINE inline Element log_of(const Element& x) {
  if (x.is_known() && x.is_zero() && x.error == 0) return exact(x.dtype, -HUGE_VAL);
  return monotonic(x, 3, [](double v) { return std::log(v); });
}
ATENFUZZ_OUT_OF_LINE inline Element log1p_of(const Element& x) {
  return monotonic(x, 2, [](double v) { return std::log1p(v); });
}
ATENFUZZ_OUT_OF_LINE inline Element tanh_of(const Element& x) {
  return monotonic(x, 5, [](double v) { return std::tanh(v); });
}
ATENFUZZ_OUT_OF_LINE inline Element erf_of(const Element& x) {
  return monotonic(x, 16, [](double v) { return std::erf(v); });
}
ATENFUZZ_OUT_OF_LINE inline Element sigmoid_of(const Element& x) {
  return monotonic(x, 6, [](double v) { return 1 / (1 + std::exp(-v)); });
}

/// The slope of a cosine is at most one, so it passes on no more error than it is given.
ATENFUZZ_OUT_OF_LINE inline Element cos_of(const Element& x) {
  return x.is_known() ? rounded(x.dtype, std::cos(x.real()), x.error, 8) : unknown(x, x);
}

/// The standard normal distribution function. The usual formula cancels in the lower tail.
ATENFUZZ_HOST_DEVICE inline Element normal_cdf(const Element& x) {
  return 0.5 * (1 + erf_of(std::sqrt(0.5) * x));
}

/// A function that is defined by cases on which side of `point` an exact `x` is. At a NaN it is
/// left open, as a derivative is: a function itself must return the NaN.
ATENFUZZ_HOST_DEVICE inline Element by_side(const Element& x, const Element& point,
                                            const Element& below, const Element& above) {
  if (x == point) return either(below, above, Exemption::AtAJump);
  if (x < point) return below;
  return point < x ? above : unspecified(x.dtype, Exemption::NanOrder);
}

ATENFUZZ_HOST_DEVICE inline Element by_side(const Element& x, double point, const Element& below,
                                            const Element& above) {
  return by_side(x, exact(x.dtype, point), below, above);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
