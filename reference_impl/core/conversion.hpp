// Converts elements between dtypes.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "reference_impl/core/element.hpp"

namespace atenfuzz::reference {

/// The value of an integral dtype that has the same low bits.
ATENFUZZ_HOST_DEVICE inline std::int64_t wrap_around(DType dtype, std::int64_t value) {
  std::array<std::byte, sizeof value> storage{};
  store_integer(dtype, storage.data(), value);
  return load_integer(dtype, storage.data());
}

ATENFUZZ_HOST_DEVICE inline bool in_range(DType dtype, std::int64_t value) {
  const IntegerRange range = integer_range(dtype);
  return range.lowest <= value && value <= range.highest;
}

/// The nearest value of a floating dtype. PyTorch's 16-bit types are made from a float, so a double
/// rounds twice on its way to one.
ATENFUZZ_OUT_OF_LINE inline double nearest(DType dtype, double value) {
  if (real_dtype(dtype) == DType::Float64) return value;
  const double single = static_cast<float>(value);
  if (real_dtype(dtype) == DType::Float32) return single;
  return decode_narrow(float_format(dtype), encode_narrow(float_format(dtype), single));
}

/// The element as an operand of a computation in `dtype`, with all the precision that it had.
/// The category of `dtype` is not below the element's.
ATENFUZZ_HOST_DEVICE inline Element unrounded(const Element& element, DType dtype) {
  if (is_integral(element.dtype)) return whole(dtype, element.integer());
  return exact(dtype, Complex{element.real(), is_complex(dtype) ? element.value.imag : 0});
}

/// An exact element after a cast. A complex number loses its imaginary part to a real dtype.
ATENFUZZ_OUT_OF_LINE inline Element cast(const Element& element, DType dtype) {
  if (dtype == DType::Bool) return boolean(!element.is_zero());
  if (!is_integral(dtype)) {
    if (is_integral(element.dtype) && real_dtype(dtype) != DType::Float64) {
      return exact(dtype, nearest(dtype, static_cast<float>(element.integer())));
    }
    const Complex value = unrounded(element, dtype).complex();
    return exact(dtype, Complex{nearest(dtype, value.real), nearest(dtype, value.imag)});
  }
  if (is_integral(element.dtype)) return whole(dtype, wrap_around(dtype, element.integer()));
  const double truncated = std::trunc(element.real());
  if (std::fabs(truncated) < 0x1p63 && in_range(dtype, static_cast<std::int64_t>(truncated))) {
    return whole(dtype, static_cast<std::int64_t>(truncated));
  }
  return unspecified(dtype, Exemption::FloatToInteger);
}

/// As `cast`, but a float that has to be rounded may be so now, later or in two steps. A floating
/// element may carry an error, unless it is to become an integer.
ATENFUZZ_OUT_OF_LINE inline Element convert(const Element& element, DType dtype) {
  if (element.dtype == dtype) return element;
  if (!element.is_known()) return unspecified(dtype, unknown(element, element).exemption);
  const Element narrow = cast(element, dtype);
  if (is_integral(dtype)) return narrow;
  const Element wide = unrounded(element, dtype);
  if (element.error == 0 && same_value(narrow, wide)) return narrow;
  if (!wide.is_finite()) return unspecified(dtype, Exemption::ComplexNonFinite);
  return rounded(dtype, wide.complex(), element.error, 1);
}

/// Whether a Python number is within the range of the dtype.
inline bool fits(const Element& scalar, DType dtype) {
  if (!is_complex(dtype) && scalar.value.imag != 0) return false;
  if (dtype == DType::Bool) return true;
  if (is_integral(dtype)) {
    if (is_integral(scalar.dtype)) return in_range(dtype, scalar.integer());
    return cast(exact(DType::Float64, std::floor(scalar.real())), dtype).is_known() &&
           cast(exact(DType::Float64, std::ceil(scalar.real())), dtype).is_known();
  }
  const auto part_fits = [largest = float_format(dtype).largest](double part) {
    return !std::isfinite(part) || std::fabs(part) <= largest;
  };
  const Complex value = unrounded(scalar, dtype).complex();
  return part_fits(value.real) && part_fits(value.imag);
}

}  // namespace atenfuzz::reference
