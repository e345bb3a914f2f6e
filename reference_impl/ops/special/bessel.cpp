// Bessel's functions and their relatives.
#include <cmath>
#include <numbers>

#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/table.hpp"
#include "reference_impl/ops/special/accuracy.hpp"
#include "reference_impl/ops/special/bessel.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ATENFUZZ_OUT_OF_LINE Element bessel_i(int order, const Element& x) {
  if (std::isinf(x.real())) return unspecified(x.dtype, Exemption::OutsideDomain);
  // In halves, since exp(|x|) overflows a little sooner than I(x).
  return ATENFUZZ_SPECIAL(
      x, scaled_bessel_i(order, z) * std::exp(std::fabs(z) / 2) * std::exp(std::fabs(z) / 2));
}

/// It has taken integers since 1.10.
ExpectedTensor bessel_i0(Call& call, const Tensor& self) {
  const Domain domain = call.release() < Release{1, 10, 0} ? Domain::Floats : Domain::ToRealFloat;
  return Pointwise(call, {self}, domain).compute<1>(ATENFUZZ_KERNEL(const Element& x) {
    return bessel_i(0, x);
  });
}

ATENFUZZ_OUT_OF_LINE Element bessel_k(int order, const Element& x, bool is_scaled) {
  if (x.is_nan()) return x;
  if (x.is_zero()) return exact(x.dtype, HUGE_VAL);
  if (x.is_negative()) return exact(x.dtype, std::nan(""));
  if (!x.is_finite()) return unspecified(x.dtype, Exemption::OutsideDomain);
  return ATENFUZZ_SPECIAL(x, scaled_bessel_k(order, z) * (is_scaled ? 1 : std::exp(-z)));
}

/// A function whose waves are at most one high. Rounding moves its phase by about `phase` units,
/// and the value by that times the `height` of the waves there.
ATENFUZZ_OUT_OF_LINE Element oscillating(const Element& x, double value, double phase,
                                         double height, double own_error) {
  if (x.is_nan()) return x;
  if (!x.is_finite()) return unspecified(x.dtype, Exemption::OutsideDomain);
  const double unit = working_epsilon(x.dtype);
  if (phase * unit > 1) return unspecified(x.dtype, Exemption::UnknownAccuracy);
  return within(x.dtype, value,
                own_error + (unit * ((32 * (1 + std::fabs(value))) + (4 * phase * height))));
}

/// `value` is from the maths library, whose error CUDA gives as up to 5e-12.
ATENFUZZ_HOST_DEVICE Element cylinder_function(const Element& x, double value) {
  return oscillating(x, value, x.magnitude(), 1 / std::sqrt(1 + x.magnitude()), 5e-12);
}

ATENFUZZ_HOST_DEVICE Element airy(const Element& x) {
  const double depth = x.is_negative() ? x.magnitude() : 0;
  return oscillating(x, airy_ai(x.real()), std::pow(depth, 1.5), std::pow(1 + depth, -0.25),
                     kAiryError);
}

/// sin(a) / a, where a is `rate` times `x`. The rounding of a changes that by less than a unit.
ATENFUZZ_OUT_OF_LINE Element cardinal_sine(const Element& x, double rate) {
  if (x.is_zero()) return whole(x.dtype, 1);
  if (is_complex(x.dtype)) {
    return complex_function(x, 6, [rate](Complex z) { return sin(rate * z) / (rate * z); });
  }
  const Element angle = rounded(x.dtype, rate * x.real(), 0, 2);
  if (!x.is_nan() && !angle.is_known()) return unknown(angle, angle);
  return within(x.dtype, std::sin(angle.real()) / angle.real(), 8 * epsilon(x.dtype));
}

}  // namespace

void define_bessel(Registry& registry) {
  using enum Domain;
  define(registry, "i0", "self", bessel_i0, Writes::Pointwise);
  ATENFUZZ_UNARY("special_i1", bessel_i(1, x), ToRealFloat);
  ATENFUZZ_UNARY("special_i0e", ATENFUZZ_SPECIAL(x, scaled_bessel_i(0, z)), ToRealFloat);
  ATENFUZZ_UNARY("special_i1e", ATENFUZZ_SPECIAL(x, scaled_bessel_i(1, z)), ToRealFloat);
  ATENFUZZ_UNARY("special_modified_bessel_k0", bessel_k(0, x, false), ToRealFloat);
  ATENFUZZ_UNARY("special_modified_bessel_k1", bessel_k(1, x, false), ToRealFloat);
  ATENFUZZ_UNARY("special_scaled_modified_bessel_k0", bessel_k(0, x, true), ToRealFloat);
  ATENFUZZ_UNARY("special_scaled_modified_bessel_k1", bessel_k(1, x, true), ToRealFloat);
  ATENFUZZ_UNARY("special_bessel_j0", cylinder_function(x, ::j0(x.real())), ToRealFloat);
  ATENFUZZ_UNARY("special_bessel_j1", cylinder_function(x, ::j1(x.real())), ToRealFloat);
  ATENFUZZ_UNARY("special_bessel_y0", cylinder_function(x, ::y0(x.real())), ToRealFloat);
  ATENFUZZ_UNARY("special_bessel_y1", cylinder_function(x, ::y1(x.real())), ToRealFloat);
  ATENFUZZ_UNARY("special_airy_ai", airy(x), ToRealFloat);
  ATENFUZZ_UNARY("special_spherical_bessel_j0", cardinal_sine(x, 1), ToRealFloat);
  ATENFUZZ_UNARY("sinc", cardinal_sine(x, std::numbers::pi), ToFloat);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
