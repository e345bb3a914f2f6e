// Complex arithmetic and elementary functions in double, on the host and the device.
//
// Each function overloads its real namesake, so that one formula serves real and complex numbers.
// They are meant for finite arguments whose square neither overflows nor underflows.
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
  const double size = modulus(b);
  return a * conjugate(b / size) / size;
}
ATENFUZZ_HOST_DEVICE inline Complex operator/(double a, Complex b) { return Complex{a, 0} / b; }

ATENFUZZ_OUT_OF_LINE inline Complex unit_circle(double angle) { return {cos(angle), sin(angle)}; }

ATENFUZZ_OUT_OF_LINE inline Complex exp(Complex z) { return exp(z.real) * unit_circle(z.imag); }
ATENFUZZ_HOST_DEVICE inline Complex exp2(Complex z) { return exp(std::numbers::ln2 * z); }
ATENFUZZ_OUT_OF_LINE inline Complex log(Complex z) { return {log(modulus(z)), phase(z)}; }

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
  // The larger part comes from a sum that cannot cancel, and the other part from it.
  const double larger = sqrt((modulus(z) + std::fabs(z.real)) / 2);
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
ATENFUZZ_HOST_DEVICE inline Complex tanh(Complex z) { return sinh(z) / cosh(z); }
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
ATENFUZZ_HOST_DEVICE inline Complex atanh(Complex z) { return (log1p(z) - log1p(-z)) / 2; }
ATENFUZZ_HOST_DEVICE inline Complex atan(Complex z) { return over_i(atanh(times_i(z))); }

}  // namespace atenfuzz::reference
