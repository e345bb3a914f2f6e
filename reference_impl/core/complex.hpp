// Complex arithmetic and elementary functions in double, on the host and the device.
//
// Each function overloads its real namesake, so that one formula serves real and complex numbers.
// Given one infinite part, each returns the limit that C99's Annex G names, or else a NaN part.
#pragma once

#include <cmath>
#include <numbers>

#include "reference_impl/core/number.hpp"

namespace atenfuzz::reference {

using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atanh, std::cos, std::cosh,
    std::exp, std::exp2, std::expm1, std::log, std::log1p, std::sin, std::sinh, std::sqrt, std::tan,
    std::tanh;

ATENFUZZ_HOST_DEVICE inline bool is_finite(Complex z) {
  return std::isfinite(z.real) && std::isfinite(z.imag);
}
ATENFUZZ_HOST_DEVICE inline bool has_nan(Complex z) {
  return std::isnan(z.real) || std::isnan(z.imag);
}
/// Whether one part is infinite and the other finite, so that the number has a direction.
ATENFUZZ_HOST_DEVICE inline bool is_directed_infinity(Complex z) {
  return !has_nan(z) && std::isinf(z.real) != std::isinf(z.imag);
}
/// With zero in place of a part that is not finite.
ATENFUZZ_HOST_DEVICE inline Complex finite_parts(Complex z) {
  return {std::isfinite(z.real) ? z.real : 0, std::isfinite(z.imag) ? z.imag : 0};
}
/// An even power of two that brings the number away from both ends of the range of a double.
ATENFUZZ_HOST_DEVICE inline double safe_scale(Complex z) {
  const double size = std::fmax(std::fabs(z.real), std::fabs(z.imag));
  return size < 0x1p-900 ? 0x1p200 : size > 0x1p900 ? 0x1p-200 : 1;
}
ATENFUZZ_HOST_DEVICE inline double modulus(Complex z) {
  return z.imag == 0 ? std::fabs(z.real) : std::hypot(z.real, z.imag);
}
ATENFUZZ_HOST_DEVICE inline double phase(Complex z) { return std::atan2(z.imag, z.real); }
ATENFUZZ_HOST_DEVICE inline Complex conjugate(Complex z) { return {z.real, -z.imag}; }
ATENFUZZ_HOST_DEVICE inline Complex times_i(Complex z) { return {-z.imag, z.real}; }
ATENFUZZ_HOST_DEVICE inline Complex over_i(Complex z) { return {z.imag, -z.real}; }

ATENFUZZ_HOST_DEVICE inline Complex operator-(Complex z) { return {-z.real, -z.imag}; }
ATENFUZZ_HOST_DEVICE inline Complex operator+(Complex a, Complex b) {
  return {a.real + b.real, a.imag + b.imag};
}
ATENFUZZ_HOST_DEVICE inline Complex operator-(Complex a, Complex b) { return a + -b; }
ATENFUZZ_HOST_DEVICE inline Complex operator*(Complex a, Complex b) {
  return {(a.real * b.real) - (a.imag * b.imag), (a.real * b.imag) + (a.imag * b.real)};
}
ATENFUZZ_HOST_DEVICE inline Complex operator+(double a, Complex b) { return {a + b.real, b.imag}; }
ATENFUZZ_HOST_DEVICE inline Complex operator*(double a, Complex b) {
  return {a * b.real, a * b.imag};
}
ATENFUZZ_HOST_DEVICE inline Complex operator/(Complex a, double b) {
  return {a.real / b, a.imag / b};
}
ATENFUZZ_OUT_OF_LINE inline Complex operator/(Complex a, Complex b) {
  const Complex divisor = safe_scale(b) * b;
  const double size = modulus(divisor);
  return safe_scale(b) / safe_scale(a) * (safe_scale(a) * a * conjugate(divisor / size) / size);
}
ATENFUZZ_HOST_DEVICE inline Complex operator/(double a, Complex b) { return Complex{a, 0} / b; }

ATENFUZZ_OUT_OF_LINE inline Complex unit_circle(double angle) { return {cos(angle), sin(angle)}; }

ATENFUZZ_OUT_OF_LINE inline Complex exp(Complex z) {
  return z.imag == 0 ? Complex{exp(z.real), z.imag} : exp(z.real) * unit_circle(z.imag);
}
ATENFUZZ_HOST_DEVICE inline Complex exp2(Complex z) { return exp(std::numbers::ln2 * z); }
ATENFUZZ_OUT_OF_LINE inline Complex log(Complex z) {
  return {log(modulus(safe_scale(z) * z)) - log(safe_scale(z)), phase(z)};
}

ATENFUZZ_OUT_OF_LINE inline Complex expm1(Complex z) {
  const Complex turn = unit_circle(z.imag);
  const double half_sine = sin(z.imag / 2);
  return {(expm1(z.real) * turn.real) - (2 * half_sine * half_sine), exp(z.real) * turn.imag};
}

ATENFUZZ_OUT_OF_LINE inline Complex log1p(Complex z) {
  if (modulus(z) > 0.5) return log(1 + z);
  return {log1p((z.real * (2 + z.real)) + (z.imag * z.imag)) / 2, phase(1 + z)};
}

ATENFUZZ_OUT_OF_LINE inline Complex sqrt(Complex z) {
  if (std::isinf(z.imag)) return {HUGE_VAL, z.imag};
  // The larger part comes from a sum that cannot cancel, and the other part from it.
  const Complex scaled = safe_scale(z) * z;
  const double larger = sqrt((modulus(scaled) + std::fabs(scaled.real)) / 2) / sqrt(safe_scale(z));
  if (larger == 0) return z;
  const double smaller = std::fabs(z.imag) / (2 * larger);
  if (z.real >= 0) return {larger, std::copysign(smaller, z.imag)};
  return {smaller, std::copysign(larger, z.imag)};
}

ATENFUZZ_OUT_OF_LINE inline Complex sinh(Complex z) {
  const Complex turn = unit_circle(z.imag);
  return {sinh(z.real) * turn.real, cosh(z.real) * turn.imag};
}
ATENFUZZ_OUT_OF_LINE inline Complex cosh(Complex z) {
  const Complex turn = unit_circle(z.imag);
  return {cosh(z.real) * turn.real, sinh(z.real) * turn.imag};
}
ATENFUZZ_OUT_OF_LINE inline Complex tanh(Complex z) {
  // Long before both overflow, their quotient is ±1 to the last place.
  const bool is_flat = std::fabs(z.real) > 40 && std::isfinite(z.imag);
  return is_flat ? Complex{std::copysign(1.0, z.real), 0} : sinh(z) / cosh(z);
}
ATENFUZZ_HOST_DEVICE inline Complex sin(Complex z) { return over_i(sinh(times_i(z))); }
ATENFUZZ_HOST_DEVICE inline Complex cos(Complex z) { return cosh(times_i(z)); }
ATENFUZZ_HOST_DEVICE inline Complex tan(Complex z) { return over_i(tanh(times_i(z))); }

// The inverse functions use Kahan's products of square roots, which do not cancel as the textbook
// logarithms do.

ATENFUZZ_OUT_OF_LINE inline Complex asin(Complex z) {
  const Complex below = sqrt(1 + -z);
  const Complex above = sqrt(1 + z);
  return {std::atan2(z.real, (below * above).real), asinh((conjugate(below) * above).imag)};
}
ATENFUZZ_OUT_OF_LINE inline Complex acos(Complex z) {
  const Complex below = sqrt(1 + -z);
  const Complex above = sqrt(1 + z);
  return {2 * std::atan2(below.real, above.real), asinh((conjugate(above) * below).imag)};
}
ATENFUZZ_HOST_DEVICE inline Complex acosh(Complex z) {
  return std::signbit(z.imag) ? over_i(acos(z)) : times_i(acos(z));
}
ATENFUZZ_HOST_DEVICE inline Complex asinh(Complex z) { return over_i(asin(times_i(z))); }
ATENFUZZ_OUT_OF_LINE inline Complex atanh(Complex z) {
  // The logarithms of a large number would cancel, and those of its reciprocal do not.
  const bool is_large = modulus(z) > 2;
  const Complex small = is_large ? 1 / z : z;
  const double turn = is_large ? std::copysign(std::numbers::pi / 2, z.imag) : 0;
  return ((log1p(small) - log1p(-small)) / 2) + Complex{0, turn};
}
ATENFUZZ_HOST_DEVICE inline Complex atan(Complex z) { return over_i(atanh(times_i(z))); }

}  // namespace atenfuzz::reference
