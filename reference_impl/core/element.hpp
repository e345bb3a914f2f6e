// What kernels compute with: a number, and how far from it a correct implementation may be.
//
// Every operation on elements adds its own rounding to the error that it inherits, so a kernel
// states its formula and gets the bound with it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "reference_impl/core/answer.hpp"
#include "reference_impl/core/complex.hpp"

namespace atenfuzz::reference {

struct Element {
  enum class State : std::uint8_t {
    Known,
    KnownWithSign,  // the sign of a zero matters too
    Overflowed,     // past the dtype's range: infinite if stored, but a wider type may hold it
    Unspecified,
  };

  Number value;      // in double, not rounded to the dtype
  double error = 0;  // absolute; in modulus if complex
  DType dtype = DType::Float64;
  State state = State::Known;
  Exemption exemption{};  // why it is unspecified
  // With this, a copy moves whole words, and does not wait for the stores of single bytes.
  std::array<std::uint8_t, 5> padding{};

  ATENFUZZ_HOST_DEVICE std::int64_t integer() const { return value.integer; }
  ATENFUZZ_HOST_DEVICE double real() const { return value.real; }
  ATENFUZZ_HOST_DEVICE Complex complex() const { return {value.real, value.imag}; }

  /// Whether further results may be computed from it.
  ATENFUZZ_HOST_DEVICE bool is_known() const { return state <= State::KnownWithSign; }

  // The members of `value` that the dtype does not use are zero, so these suit every dtype.
  ATENFUZZ_HOST_DEVICE bool is_finite() const { return reference::is_finite(complex()); }
  ATENFUZZ_HOST_DEVICE bool is_nan() const { return has_nan(complex()); }
  ATENFUZZ_HOST_DEVICE bool is_zero() const {
    return value.integer == 0 && value.real == 0 && value.imag == 0;
  }
  ATENFUZZ_HOST_DEVICE bool is_negative() const { return value.integer < 0 || value.real < 0; }

  /// The absolute value of a floating or complex element.
  ATENFUZZ_HOST_DEVICE double magnitude() const { return modulus(complex()); }
};

ATENFUZZ_HOST_DEVICE inline Element exact(DType dtype, Complex value) {
  return {{0, value.real, value.imag}, 0, dtype};
}
ATENFUZZ_HOST_DEVICE inline Element exact(DType dtype, double value) {
  return {{0, value, 0}, 0, dtype};
}

/// An integer, as an element of any dtype that holds it.
ATENFUZZ_HOST_DEVICE inline Element whole(DType dtype, std::int64_t value) {
  if (is_integral(dtype)) return {{value, 0, 0}, 0, dtype};
  return exact(dtype, static_cast<double>(value));
}

ATENFUZZ_HOST_DEVICE inline Element boolean(bool value) {
  return whole(DType::Bool, value ? 1 : 0);
}

ATENFUZZ_HOST_DEVICE inline Element unspecified(DType dtype, Exemption exemption) {
  return {{}, 0, dtype, Element::State::Unspecified, exemption};
}

/// The result of an operation on elements of which at least one is not known.
ATENFUZZ_HOST_DEVICE inline Element unknown(const Element& a, const Element& b) {
  if (a.state == Element::State::Unspecified) return a;
  if (b.state == Element::State::Unspecified) return b;
  return unspecified(a.dtype, Exemption::IntermediateOverflow);
}

/// Whether two values are the same, with all NaNs equal.
ATENFUZZ_HOST_DEVICE inline bool same_value(const Element& a, const Element& b) {
  return (a.integer() == b.integer() && a.complex() == b.complex()) || (a.is_nan() && b.is_nan());
}

/// The result of an operation on finite numbers, which is accurate to `ulps` units in the last
/// place and inherits an error from its operands. A correctly rounded operation is off by half a
/// unit and is given one: in float64, the other half is the reference's own.
ATENFUZZ_OUT_OF_LINE inline Element rounded(DType dtype, Complex value, double inherited,
                                            double ulps) {
  const double size = modulus(value);
  const double unit = epsilon(dtype) * std::max(size + inherited, smallest_normal(dtype));
  Element result = exact(dtype, value);
  result.error = inherited + (ulps * unit);
  // The last rounding cannot carry a number that is in range past the largest one.
  if (size + (result.error - unit) <= float_format(dtype).largest) return result;

  if (is_complex(dtype)) return unspecified(dtype, Exemption::IntermediateOverflow);
  if (std::isinf(size) && inherited == 0) result.error = 0;
  result.state = Element::State::Overflowed;
  return result;
}

ATENFUZZ_HOST_DEVICE inline Element rounded(DType dtype, double value, double inherited,
                                            double ulps) {
  return rounded(dtype, Complex{value, 0}, inherited, ulps);
}

/// The same for a complex result that is not finite. The error is that of the part that is.
ATENFUZZ_OUT_OF_LINE inline Element rounded_by_part(DType dtype, Complex value, double inherited,
                                                    double ulps) {
  // All NaNs are equal, whatever their other part, and an expectation cannot say so.
  if (std::isnan(value.real) != std::isnan(value.imag)) {
    return unspecified(dtype, Exemption::ComplexNonFinite);
  }
  Element result = rounded(dtype, finite_parts(value), inherited, ulps);
  if (result.is_known()) result.value = {0, value.real, value.imag};
  return result;
}

/// Allows both of two ways to compute a result. Where no bound spans them, `exemption` applies.
ATENFUZZ_OUT_OF_LINE inline Element either(const Element& a, const Element& b,
                                           Exemption exemption = Exemption::EvaluationOrder) {
  if (a.state == Element::State::Unspecified || a.state != b.state) {
    return a.is_known() && b.is_known() ? unspecified(a.dtype, exemption) : unknown(a, b);
  }
  const bool same = same_value(a, b);
  if (!same && (is_integral(a.dtype) || !a.is_finite() || !b.is_finite())) {
    return unspecified(a.dtype, exemption);
  }
  Element result = a;
  result.error = std::max(a.error, b.error + (same ? 0 : modulus(a.complex() - b.complex())));
  return result;
}

/// What must be found in a tensor to which the element was stored.
ATENFUZZ_OUT_OF_LINE inline Expectation expect(const Element& element) {
  using Kind = Expectation::Kind;
  if (element.state == Element::State::Unspecified) {
    return {{}, 0, Kind::Unspecified, element.exemption};
  }
  if (element.state == Element::State::Overflowed) {
    const double least = (element.magnitude() - element.error) * (1 - epsilon(element.dtype));
    if (least > float_format(element.dtype).largest) {
      return {{0, std::copysign(HUGE_VAL, element.real()), 0}};
    }
    return {{}, 0, Kind::Unspecified, Exemption::OverflowThreshold};
  }
  if (element.error > 0) return {element.value, element.error, Kind::Bounded};
  return {element.value, 0,
          element.state == Element::State::KnownWithSign ? Kind::ExactSign : Kind::Exact};
}

}  // namespace atenfuzz::reference
