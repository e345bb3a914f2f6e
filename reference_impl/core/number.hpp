// One element of any dtype, widened without loss, and its encoding in storage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "reference_impl/core/dtype.hpp"
#include "reference_impl/core/float_format.hpp"

namespace atenfuzz::reference {

/// `std::complex` is not available in device code.
struct Complex {
  double real = 0;
  double imag = 0;

  friend bool operator==(const Complex&, const Complex&) = default;
};

/// An element. Its dtype, which is kept elsewhere, says which members hold it: `integer` for bool
/// and the integers, `real` for a float, `real` and `imag` for a complex number.
struct Number {
  std::int64_t integer = 0;
  double real = 0;
  double imag = 0;
};

namespace detail {

template <class T>
ATENFUZZ_HOST_DEVICE T read(const std::byte* from) {
  T value{};
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
ATENFUZZ_HOST_DEVICE void write(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace detail

ATENFUZZ_HOST_DEVICE inline std::int64_t load_integer(DType dtype, const std::byte* from) {
  if (is_raw(dtype)) {
    dtype = item_size(dtype) == 1   ? DType::UInt8
            : item_size(dtype) == 2 ? DType::UInt16
                                    : DType::UInt32;
  }
  switch (dtype) {
    case DType::Bool: return detail::read<std::uint8_t>(from) != 0 ? 1 : 0;
    case DType::UInt8: return detail::read<std::uint8_t>(from);
    case DType::Int8: return detail::read<std::int8_t>(from);
    case DType::UInt16: return detail::read<std::uint16_t>(from);
    case DType::Int16: return detail::read<std::int16_t>(from);
    case DType::UInt32: return detail::read<std::uint32_t>(from);
    case DType::Int32: return detail::read<std::int32_t>(from);
    default: return detail::read<std::int64_t>(from);
  }
}

ATENFUZZ_HOST_DEVICE inline double load_real(DType dtype, const std::byte* from) {
  switch (item_size(dtype)) {
    case 1: return decode_narrow(float_format(dtype), detail::read<std::uint8_t>(from));
    case 2: return decode_narrow(float_format(dtype), detail::read<std::uint16_t>(from));
    case 4: return detail::read<float>(from);
    default: return detail::read<double>(from);
  }
}

ATENFUZZ_HOST_DEVICE inline Number load(DType dtype, const std::byte* from) {
  if (is_integral(dtype)) return {load_integer(dtype, from), 0, 0};
  if (is_floating(dtype)) return {0, load_real(dtype, from), 0};
  const DType part = real_dtype(dtype);
  return {0, load_real(part, from), load_real(part, from + item_size(part))};
}

/// Wraps around, as a conversion between integer types does.
ATENFUZZ_HOST_DEVICE inline void store_integer(DType dtype, std::byte* to, std::int64_t value) {
  if (dtype == DType::Bool) value = value != 0 ? 1 : 0;
  switch (item_size(dtype)) {
    case 1: return detail::write(to, static_cast<std::uint8_t>(value));
    case 2: return detail::write(to, static_cast<std::uint16_t>(value));
    case 4: return detail::write(to, static_cast<std::uint32_t>(value));
    default: return detail::write(to, value);
  }
}

/// Rounds to nearest.
ATENFUZZ_HOST_DEVICE inline void store_real(DType dtype, std::byte* to, double value) {
  switch (item_size(dtype)) {
    case 1:
      return detail::write(to,
                           static_cast<std::uint8_t>(encode_narrow(float_format(dtype), value)));
    case 2:
      return detail::write(to,
                           static_cast<std::uint16_t>(encode_narrow(float_format(dtype), value)));
    case 4: return detail::write(to, static_cast<float>(value));
    default: return detail::write(to, value);
  }
}

ATENFUZZ_HOST_DEVICE inline void store(DType dtype, std::byte* to, const Number& number) {
  if (is_integral(dtype)) return store_integer(dtype, to, number.integer);
  const DType part = real_dtype(dtype);
  store_real(part, to, number.real);
  if (is_complex(dtype)) store_real(part, to + item_size(part), number.imag);
}

}  // namespace atenfuzz::reference
