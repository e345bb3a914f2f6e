// The four operations and the order, on two elements of one dtype.
//
// Booleans add as `or` and multiply as `and`, and uint8 wraps around.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/element.hpp"

namespace atenfuzz::reference {
namespace detail {

/// An integer result, from its low 64 bits and whether it needs more.
ATENFUZZ_HOST_DEVICE inline Element integer_result(DType dtype, std::uint64_t bits, bool is_wider) {
  const auto value = static_cast<std::int64_t>(bits);
  if (integer_range(dtype).lowest == 0) return whole(dtype, wrap_around(dtype, value));
  if (is_wider || !in_range(dtype, value)) return unspecified(dtype, Exemption::SignedOverflow);
  return whole(dtype, value);
}

ATENFUZZ_HOST_DEVICE inline std::uint64_t bits(const Element& element) {
  return static_cast<std::uint64_t>(element.integer());
}

/// Whether the error leaves open which side of zero the element is on.
ATENFUZZ_HOST_DEVICE inline bool straddles_zero(const Element& element) {
  return element.error > 0 && element.magnitude() <= element.error;
}

ATENFUZZ_HOST_DEVICE inline bool is_nan_throughout(const Element& element) {
  return std::isnan(element.value.real) && std::isnan(element.value.imag);
}

/// A product or a quotient that has an infinite or NaN operand, or divides by zero. `value` is the
/// real one. For complex numbers, C and NumPy agree on little more than that a NaN stays one.
ATENFUZZ_HOST_DEVICE inline Element special_result(const Element& a, const Element& b,
                                                   double value) {
  if (!is_complex(a.dtype)) return exact(a.dtype, value);
  if (is_nan_throughout(a) || is_nan_throughout(b)) return is_nan_throughout(a) ? a : b;
  return unspecified(a.dtype, Exemption::ComplexNonFinite);
}

/// Smith's division, which NumPy uses, adds the parts of each operand and inverts the divisor's
/// sum.
ATENFUZZ_HOST_DEVICE inline bool overflows_in_division(const Element& a, const Element& b) {
  const double largest = float_format(a.dtype).largest;
  return std::fabs(a.value.real) + std::fabs(a.value.imag) > largest ||
         std::fabs(b.value.real) + std::fabs(b.value.imag) > largest || 1 / b.magnitude() > largest;
}

}  // namespace detail

/// Whether the square of a magnitude is zero or a normal number of the dtype, with room to spare.
ATENFUZZ_HOST_DEVICE inline bool can_square(DType dtype, double magnitude) {
  const double square = magnitude * magnitude;
  return magnitude == 0 ||
         (square >= 4 * smallest_normal(dtype) && square <= float_format(dtype).largest / 4);
}

ATENFUZZ_OUT_OF_LINE inline Element operator+(const Element& a, const Element& b) {
  if (!a.is_known() || !b.is_known()) return unknown(a, b);
  if (is_integral(a.dtype)) {
    const std::uint64_t sum = detail::bits(a) + detail::bits(b);
    const bool is_wider = ((detail::bits(a) ^ sum) & (detail::bits(b) ^ sum)) >> 63 != 0;
    return detail::integer_result(a.dtype, sum, is_wider);
  }
  const Complex sum = a.complex() + b.complex();
  if (a.is_finite() && b.is_finite()) return rounded(a.dtype, sum, a.error + b.error, 1);
  if (!is_complex(a.dtype)) return exact(a.dtype, sum.real);
  return rounded_by_part(a.dtype, sum, a.error + b.error, 1);
}

ATENFUZZ_HOST_DEVICE inline Element operator-(const Element& a) {
  if (!a.is_known()) return unknown(a, a);
  if (is_integral(a.dtype)) {
    return detail::integer_result(a.dtype, -detail::bits(a), a.integer() == INT64_MIN);
  }
  return {{0, -a.real(), is_complex(a.dtype) ? -a.value.imag : 0}, a.error, a.dtype};
}

ATENFUZZ_HOST_DEVICE inline Element operator-(const Element& a, const Element& b) {
  if (!is_integral(a.dtype) || !a.is_known() || !b.is_known()) return a + -b;
  const std::uint64_t difference = detail::bits(a) - detail::bits(b);
  const bool is_wider =
      ((detail::bits(a) ^ detail::bits(b)) & (detail::bits(a) ^ difference)) >> 63 != 0;
  return detail::integer_result(a.dtype, difference, is_wider);
}

ATENFUZZ_OUT_OF_LINE inline Element operator*(const Element& a, const Element& b) {
  if (!a.is_known() || !b.is_known()) return unknown(a, b);
  if (is_integral(a.dtype)) {
    const std::uint64_t product = detail::bits(a) * detail::bits(b);
    // Wrapping around moves the product by a multiple of 2^64, which an estimate shows.
    const double estimate = static_cast<double>(a.integer()) * static_cast<double>(b.integer());
    const auto wrapped = static_cast<double>(static_cast<std::int64_t>(product));
    return detail::integer_result(a.dtype, product, std::fabs(estimate - wrapped) > 0x1p63);
  }
  if (!a.is_finite() || !b.is_finite()) {
    if (detail::straddles_zero(a) || detail::straddles_zero(b)) {
      return unspecified(a.dtype, Exemption::EvaluationOrder);
    }
    return detail::special_result(a, b, a.real() * b.real());
  }
  const bool are_exact = a.error == 0 && b.error == 0;
  const double inherited =
      are_exact ? 0 : (a.magnitude() * b.error) + ((b.magnitude() + b.error) * a.error);
  if (is_complex(a.dtype)) return rounded(a.dtype, a.complex() * b.complex(), inherited, 3);
  return rounded(a.dtype, a.real() * b.real(), inherited, 1);
}

/// True division, of floating or complex elements.
ATENFUZZ_OUT_OF_LINE inline Element operator/(const Element& a, const Element& b) {
  if (!a.is_known() || !b.is_known()) return unknown(a, b);
  if (detail::straddles_zero(b) || (b.is_zero() && detail::straddles_zero(a))) {
    return unspecified(a.dtype, Exemption::EvaluationOrder);
  }
  if (a.is_finite() && is_complex(a.dtype) && is_directed_infinity(b.complex())) {
    return whole(a.dtype, 0);
  }
  if (!a.is_finite() || !b.is_finite() || b.is_zero()) {
    return detail::special_result(a, b, a.real() / b.real());
  }
  const double from_divisor = b.error == 0 ? 0 : a.magnitude() / b.magnitude() * b.error;
  const double inherited = (a.error + from_divisor) / (b.magnitude() - b.error);
  // Two units allow for multiplying by the reciprocal.
  if (is_floating(a.dtype)) return rounded(a.dtype, a.real() / b.real(), inherited, 2);
  if (detail::overflows_in_division(a, b)) {
    return unspecified(a.dtype, Exemption::IntermediateOverflow);
  }
  // A sum of subnormal parts is rounded coarsely before it is divided.
  const double underflow = 2 * epsilon(a.dtype) * (smallest_normal(a.dtype) / b.magnitude());
  return rounded(a.dtype, a.complex() / b.complex(), inherited + underflow, 8);
}

ATENFUZZ_HOST_DEVICE inline bool is_one(const Element& element) {
  return element.error == 0 && (element.integer() == 1 || element.complex() == Complex{1, 0});
}

/// `coefficient * element`, with no rounding where the coefficient is one, as it is by default.
ATENFUZZ_HOST_DEVICE inline Element scale(const Element& coefficient, const Element& element) {
  const bool is_unchanged =
      is_one(coefficient) && (element.is_finite() || is_floating(element.dtype));
  return is_unchanged ? element : coefficient * element;
}

// Comparisons are of exact elements, and follow IEEE 754: a NaN is neither equal nor ordered.

ATENFUZZ_HOST_DEVICE inline bool operator==(const Element& a, const Element& b) {
  return a.integer() == b.integer() && a.complex() == b.complex();
}
ATENFUZZ_HOST_DEVICE inline bool operator<(const Element& a, const Element& b) {
  return a.integer() < b.integer() || a.real() < b.real();
}
ATENFUZZ_HOST_DEVICE inline bool operator<=(const Element& a, const Element& b) {
  return a < b || a == b;
}

/// The greater element, or a NaN if there is one.
ATENFUZZ_HOST_DEVICE inline Element maximum(const Element& a, const Element& b) {
  return a < b || b.is_nan() ? b : a;
}

/// The lesser element, or a NaN if there is one.
ATENFUZZ_HOST_DEVICE inline Element minimum(const Element& a, const Element& b) {
  return b < a || b.is_nan() ? b : a;
}

}  // namespace atenfuzz::reference
