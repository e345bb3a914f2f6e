// Bounds for the functions that an implementation takes from a maths library.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "reference_impl/core/arithmetic.hpp"

namespace atenfuzz::reference {

/// The value of a real function that libraries compute to within `ulps` units in the last place.
ATENFUZZ_OUT_OF_LINE inline Element approximately(DType dtype, double value, double ulps) {
  if (std::isnan(value)) return exact(dtype, value);
  const bool is_double = dtype == DType::Float64;
  // In float64, the reference's own library may be as far off as the target's.
  Element result = rounded(dtype, value, 0, is_double ? 2 * ulps : ulps);
  // A result that is subnormal is often the reciprocal of one that overflowed.
  if (result.is_known()) result.error += is_double ? DBL_MIN : FLT_MIN;
  return result;
}

/// A complex function at an infinity, a NaN or a pole, where it has `value`. C99's Annex G, the
/// array API standard and NumPy agree on the limits along an axis, and on a NaN in both parts.
template <class Function>
ATENFUZZ_HOST_DEVICE Element complex_limit(const Element& z, Complex value, double ulps,
                                           Function function) {
  if (detail::is_nan_throughout(z)) return z;
  const Complex point = z.complex();
  const bool is_limit = is_directed_infinity(point) || (z.is_zero() && !std::signbit(point.real));
  // On a branch cut, the value changes with the sign of a zero.
  const Complex across = point.imag == 0 ? conjugate(point) : -conjugate(point);
  const bool is_on_cut = (point.real == 0 || point.imag == 0) && !(function(across) == value);
  if (!is_limit || is_on_cut || has_nan(value)) {
    return unspecified(z.dtype, Exemption::ComplexNonFinite);
  }
  return rounded_by_part(z.dtype, value, 0, ulps);
}

/// A complex function of an exact element. The result may be `ulps` units from that for an argument
/// which is itself a few units off: that allows for conditioning, and for either side of a cut.
template <class Function>
ATENFUZZ_HOST_DEVICE Element complex_function(const Element& z, double ulps, Function function) {
  // A complex function is composed of several real ones.
  const double units = 4 * ulps;
  const Complex value = function(z.complex());
  if (!z.is_finite() || !is_finite(value)) return complex_limit(z, value, units, function);
  // As for a real function, a subnormal result may be lost.
  double drift = smallest_normal(z.dtype);
  Complex step = 4 * epsilon(z.dtype) * z.complex();
  for (int direction = 0; direction < 4; ++direction, step = times_i(step)) {
    const Complex neighbour = function(z.complex() + step);
    if (!is_finite(neighbour)) return unspecified(z.dtype, Exemption::ComplexNonFinite);
    drift = std::max(drift, modulus(neighbour - value));
  }
  return rounded(z.dtype, value, drift, units);
}

/// A function of an exact floating or complex element. It is called with a double or a Complex.
template <class Function>
ATENFUZZ_HOST_DEVICE Element analytic_function(const Element& x, double ulps, Function function) {
  if (is_complex(x.dtype)) return complex_function(x, ulps, function);
  return approximately(x.dtype, function(x.real()), ulps);
}

}  // namespace atenfuzz::reference
