// Real functions of an element that already carries an error.
#pragma once

#include <algorithm>
#include <cmath>

#include "reference_impl/core/elementary.hpp"

namespace atenfuzz::reference::inexact {

/// A monotonic function strays furthest at the ends of its argument's range.
template <class Function>
ATENFUZZ_HOST_DEVICE Element monotonic(const Element& x, double ulps, Function function) {
  if (!x.is_known()) return unknown(x, x);
  const double value = function(x.real());
  if (!x.is_finite()) return exact(x.dtype, value);
  const double below = function(x.real() - x.error);
  const double above = function(x.real() + x.error);
  if (std::isnan(below) && std::isnan(above)) return exact(x.dtype, value);
  if (!std::isfinite(below) || !std::isfinite(above)) {
    return unspecified(x.dtype, Exemption::IntermediateOverflow);
  }
  const Element own = approximately(x.dtype, value, ulps);
  const double inherited = std::max(std::fabs(below - value), std::fabs(above - value));
  return own.is_known() ? rounded(x.dtype, value, inherited + own.error, 0) : own;
}

ATENFUZZ_OUT_OF_LINE inline Element exp(const Element& x) {
  // Whether or not a negative number overflowed to infinity, nothing is left of its power.
  if (x.state == Element::State::Overflowed && x.real() + x.error < -1000) {
    return approximately(x.dtype, 0, 1);
  }
  return monotonic(x, 4, [](double t) { return std::exp(t); });
}

ATENFUZZ_OUT_OF_LINE inline Element log(const Element& x) {
  if (x.is_known() && x.is_zero() && x.error == 0) return exact(x.dtype, -HUGE_VAL);
  return monotonic(x, 4, [](double t) { return std::log(t); });
}

/// For a base that cannot be negative, whatever its error, and a positive exponent.
ATENFUZZ_OUT_OF_LINE inline Element power(const Element& x, double exponent) {
  // Rounding the exponent costs more, the further the result is from one.
  const double growth = x.is_zero() ? 0 : std::fabs(exponent * std::log(x.magnitude()));
  return monotonic(x, 16 + growth, [=](double t) { return std::pow(std::max(t, 0.0), exponent); });
}

/// For an argument that cannot be negative, whatever its error.
ATENFUZZ_OUT_OF_LINE inline Element sqrt(const Element& x) {
  return monotonic(x, 2, [](double t) { return std::sqrt(std::max(t, 0.0)); });
}

ATENFUZZ_OUT_OF_LINE inline Element rsqrt(const Element& x) {
  return monotonic(x, 4, [](double t) { return 1 / std::sqrt(t); });
}

ATENFUZZ_HOST_DEVICE inline Element abs(const Element& x) { return x.is_negative() ? -x : x; }

/// The greater of two, or a NaN if there is one.
ATENFUZZ_OUT_OF_LINE inline Element max(const Element& a, const Element& b) {
  if (!a.is_known() || !b.is_known()) return unknown(a, b);
  Element greater = maximum(a, b);
  const double reach = std::max(a.real() + a.error, b.real() + b.error) - greater.real();
  if (greater.is_finite()) greater.error = std::max(greater.error, reach);
  return greater;
}

ATENFUZZ_HOST_DEVICE inline Element min(const Element& a, const Element& b) { return -max(-a, -b); }

ATENFUZZ_HOST_DEVICE inline Element positive_part(const Element& x) {
  return max(x, whole(x.dtype, 0));
}

/// log(1 + exp(x)), without the power that would overflow.
ATENFUZZ_OUT_OF_LINE inline Element softplus(const Element& x) {
  return positive_part(x) + log(whole(x.dtype, 1) + exp(-abs(x)));
}

/// With a further error, for a formula that has a less accurate equal.
ATENFUZZ_HOST_DEVICE inline Element widened(const Element& x, double error) {
  return x.is_known() && x.is_finite() ? rounded(x.dtype, x.real(), x.error + error, 0) : x;
}

}  // namespace atenfuzz::reference::inexact
