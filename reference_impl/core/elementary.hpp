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

/// A complex function of an exact element. The result may be `ulps` units from that for an argument
/// which is itself a few units off: that allows for conditioning, and for either side of a cut.
template <class Function>
ATENFUZZ_HOST_DEVICE Element complex_function(const Element& z, double ulps, Function function) {
  if (!z.is_finite()) return unspecified(z.dtype, Exemption::ComplexNonFinite);
  const Complex value = function(z.complex());
  if (!is_finite(value)) return unspecified(z.dtype, Exemption::ComplexNonFinite);
  if (!can_square(z.dtype, z.magnitude()) || !can_square(z.dtype, modulus(value))) {
    return unspecified(z.dtype, Exemption::IntermediateOverflow);
  }
  double drift = 0;
  Complex step = 4 * epsilon(z.dtype) * z.complex();
  for (int direction = 0; direction < 4; ++direction, step = times_i(step)) {
    const Complex neighbour = function(z.complex() + step);
    if (!is_finite(neighbour)) return unspecified(z.dtype, Exemption::ComplexNonFinite);
    drift = std::max(drift, modulus(neighbour - value));
  }
  // A complex function is composed of several real ones.
  return rounded(z.dtype, value, drift, 4 * ulps);
}

/// A function of an exact floating or complex element. It is called with a double or a Complex.
template <class Function>
ATENFUZZ_HOST_DEVICE Element analytic_function(const Element& x, double ulps, Function function) {
  if (is_complex(x.dtype)) return complex_function(x, ulps, function);
  return approximately(x.dtype, function(x.real()), ulps);
}

}  // namespace atenfuzz::reference
