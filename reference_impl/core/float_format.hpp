// The binary floating-point formats, and conversion between double and the narrow ones.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "reference_impl/core/dtype.hpp"

namespace atenfuzz::reference {

struct FloatFormat {
  /// How the format spells what is not a finite number.
  enum class Specials : std::uint8_t {
    Ieee,             // the top exponent holds the infinities and NaNs
    NanIsAllOnes,     // no infinity
    NanIsMinusZero,   // no infinity
    UnsignedExponent  // a bare power of two: no sign, zero or infinity; NaN is all ones
  };

  int exponent_bits;
  int fraction_bits;
  int bias;
  Specials specials;
  double largest;
};

/// The format of a floating dtype, or of each part of a complex one.
ATENFUZZ_HOST_DEVICE constexpr FloatFormat float_format(DType dtype) {
  using Specials = FloatFormat::Specials;
  switch (real_dtype(dtype)) {
    case DType::Float16: return {5, 10, 15, Specials::Ieee, 65504.0};
    case DType::BFloat16: return {8, 7, 127, Specials::Ieee, 0x1.fep127};
    case DType::Float32: return {8, 23, 127, Specials::Ieee, FLT_MAX};
    case DType::Float8E5M2: return {5, 2, 15, Specials::Ieee, 57344.0};
    case DType::Float8E4M3FN: return {4, 3, 7, Specials::NanIsAllOnes, 448.0};
    case DType::Float8E5M2FNUZ: return {5, 2, 16, Specials::NanIsMinusZero, 57344.0};
    case DType::Float8E4M3FNUZ: return {4, 3, 8, Specials::NanIsMinusZero, 240.0};
    case DType::Float8E8M0FNU: return {8, 0, 127, Specials::UnsignedExponent, 0x1p127};
    default: return {11, 52, 1023, Specials::Ieee, DBL_MAX};
  }
}

/// 2^exponent, for the exponent of a normal double. Much quicker than `ldexp`.
ATENFUZZ_HOST_DEVICE inline double power_of_two(int exponent) {
  const std::uint64_t bits = static_cast<std::uint64_t>(exponent + 1023) << 52;
  double value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// The distance from 1 to the next number of the dtype.
ATENFUZZ_HOST_DEVICE inline double epsilon(DType dtype) {
  return power_of_two(-float_format(dtype).fraction_bits);
}

ATENFUZZ_HOST_DEVICE inline double smallest_normal(DType dtype) {
  return power_of_two(1 - float_format(dtype).bias);
}

/// The value of a number of at most 16 bits.
ATENFUZZ_HOST_DEVICE inline double decode_narrow(const FloatFormat& format, std::uint32_t bits) {
  using Specials = FloatFormat::Specials;
  const std::uint32_t sign_bit = 1U << (format.exponent_bits + format.fraction_bits);
  const std::uint32_t magnitude = bits & (sign_bit - 1);
  const std::uint32_t one = 1U << format.fraction_bits;
  const int exponent = static_cast<int>(magnitude >> format.fraction_bits);
  const double sign = (bits & sign_bit) != 0 ? -1.0 : 1.0;
  switch (format.specials) {
    case Specials::Ieee:
      if (magnitude >= sign_bit - one) return magnitude == sign_bit - one ? sign * INFINITY : NAN;
      break;
    case Specials::NanIsAllOnes:
      if (magnitude == sign_bit - 1) return NAN;
      break;
    case Specials::NanIsMinusZero:
      if (bits == sign_bit) return NAN;
      break;
    case Specials::UnsignedExponent:
      return magnitude == sign_bit - 1 ? NAN : power_of_two(exponent - format.bias);
  }
  const std::uint32_t significand = exponent == 0 ? magnitude : one | (magnitude & (one - 1));
  return sign * significand *
         power_of_two((exponent == 0 ? 1 : exponent) - format.bias - format.fraction_bits);
}

/// The nearest number of at most 16 bits, ties to even. It rounds once: going through float would
/// round twice. Overflow gives infinity, or NaN in a format that has no infinity.
ATENFUZZ_HOST_DEVICE inline std::uint32_t encode_narrow(const FloatFormat& format, double value) {
  using Specials = FloatFormat::Specials;
  const std::uint32_t sign_bit = 1U << (format.exponent_bits + format.fraction_bits);
  const std::uint32_t one = 1U << format.fraction_bits;
  const std::uint32_t nan = format.specials == Specials::NanIsMinusZero ? sign_bit : sign_bit - 1;
  if (std::isnan(value)) return nan;

  const bool is_signed = format.specials != Specials::UnsignedExponent;
  const std::uint32_t sign = is_signed && std::signbit(value) ? sign_bit : 0;
  const std::uint32_t overflow = format.specials == Specials::Ieee ? sign | (sign_bit - one) : nan;
  const double size = std::fabs(value);
  if (size >= 2 * format.largest) return overflow;

  std::uint64_t bits = 0;
  std::memcpy(&bits, &size, sizeof bits);
  const int lowest_exponent = (is_signed ? 1 : 0) - format.bias;
  const int own_exponent = static_cast<int>(bits >> 52) - 1023;
  const int exponent = own_exponent < lowest_exponent ? lowest_exponent : own_exponent;
  const double steps = std::rint(size * power_of_two(format.fraction_bits - exponent));
  if (steps * power_of_two(exponent - format.fraction_bits) > format.largest) return overflow;
  if (steps == 0) return format.specials == Specials::NanIsMinusZero ? 0 : sign;
  // The leading bit of `steps`, and a carry out of it, land in the exponent field.
  return sign | (((exponent + format.bias) * one) + static_cast<std::uint32_t>(steps) - one);
}

}  // namespace atenfuzz::reference
