// Element types and what is known about each.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "reference_impl/core/host_device.hpp"

namespace atenfuzz::reference {

enum class DType : std::uint8_t {
  // The reference computes with these.
  Bool,
  UInt8,
  Int8,
  Int16,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
  // These can be stored and read, but the reference declines a call that has one.
  UInt16,
  UInt32,
  UInt64,
  Complex32,
  Float8E5M2,
  Float8E4M3FN,
  Float8E5M2FNUZ,
  Float8E4M3FNUZ,
  Float8E8M0FNU,
  BComplex32,
  // These are stored as unsigned integers, whose bits are not interpreted.
  // clang-format off
  Bits1x8, Bits2x4, Bits4x2, Bits8, Bits16, Float4E2M1FNx2,
  UInt1, UInt2, UInt3, UInt4, UInt5, UInt6, UInt7,
  Int1, Int2, Int3, Int4, Int5, Int6, Int7,
  // These name the type of a quantized tensor, and are never that of a strided one.
  QInt8, QUInt8, QInt32, QUInt4x2, QUInt2x4,
  // clang-format on
};

/// The categories of type promotion, lowest first.
enum class Category : std::uint8_t { Boolean, Integer, Floating, Complex };

inline constexpr int kComputedDTypeCount = static_cast<int>(DType::Complex128) + 1;
inline constexpr int kDTypeCount = static_cast<int>(DType::QUInt2x4) + 1;

inline constexpr auto kAllDTypes = [] {
  std::array<DType, kDTypeCount> all{};
  for (int i = 0; i < kDTypeCount; ++i) all.at(i) = static_cast<DType>(i);
  return all;
}();

ATENFUZZ_HOST_DEVICE constexpr bool is_computed(DType dtype) { return dtype <= DType::Complex128; }

ATENFUZZ_HOST_DEVICE constexpr bool is_raw(DType dtype) { return dtype >= DType::Bits1x8; }
ATENFUZZ_HOST_DEVICE constexpr bool is_quantized(DType dtype) { return dtype >= DType::QInt8; }

ATENFUZZ_HOST_DEVICE constexpr Category category(DType dtype) {
  switch (dtype) {
    case DType::Bool: return Category::Boolean;
    case DType::UInt8:
    case DType::Int8:
    case DType::Int16:
    case DType::Int32:
    case DType::Int64:
    case DType::UInt16:
    case DType::UInt32:
    case DType::UInt64: return Category::Integer;
    case DType::Complex32:
    case DType::BComplex32:
    case DType::Complex64:
    case DType::Complex128: return Category::Complex;
    default: return is_raw(dtype) ? Category::Integer : Category::Floating;
  }
}

/// True for bool and the integers.
ATENFUZZ_HOST_DEVICE constexpr bool is_integral(DType dtype) {
  return category(dtype) <= Category::Integer;
}
ATENFUZZ_HOST_DEVICE constexpr bool is_floating(DType dtype) {
  return category(dtype) == Category::Floating;
}
ATENFUZZ_HOST_DEVICE constexpr bool is_complex(DType dtype) {
  return category(dtype) == Category::Complex;
}

/// Bytes in one element.
ATENFUZZ_HOST_DEVICE constexpr int item_size(DType dtype) {
  switch (dtype) {
    case DType::Int16:
    case DType::UInt16:
    case DType::Float16:
    case DType::BFloat16:
    case DType::Bits16: return 2;
    case DType::Int32:
    case DType::UInt32:
    case DType::Float32:
    case DType::Complex32:
    case DType::BComplex32:
    case DType::QInt32: return 4;
    case DType::Int64:
    case DType::UInt64:
    case DType::Float64:
    case DType::Complex64: return 8;
    case DType::Complex128: return 16;
    default: return 1;
  }
}

/// The dtype of each part of a complex dtype; any other dtype is its own.
ATENFUZZ_HOST_DEVICE constexpr DType real_dtype(DType dtype) {
  switch (dtype) {
    case DType::Complex32: return DType::Float16;
    case DType::BComplex32: return DType::BFloat16;
    case DType::Complex64: return DType::Float32;
    case DType::Complex128: return DType::Float64;
    default: return dtype;
  }
}

struct IntegerRange {
  std::int64_t lowest;
  std::int64_t highest;
};

/// The values of an integral dtype. uint64 values travel as the int64 with the same bits.
ATENFUZZ_HOST_DEVICE constexpr IntegerRange integer_range(DType dtype) {
  if (is_raw(dtype)) return {0, (std::int64_t{1} << (8 * item_size(dtype))) - 1};
  switch (dtype) {
    case DType::Bool: return {0, 1};
    case DType::UInt8: return {0, UINT8_MAX};
    case DType::UInt16: return {0, UINT16_MAX};
    case DType::UInt32: return {0, UINT32_MAX};
    case DType::Int8: return {INT8_MIN, INT8_MAX};
    case DType::Int16: return {INT16_MIN, INT16_MAX};
    case DType::Int32: return {INT32_MIN, INT32_MAX};
    default: return {INT64_MIN, INT64_MAX};
  }
}

/// The name after `torch.`.
std::string_view name(DType dtype);
std::optional<DType> dtype_named(std::string_view name);

}  // namespace atenfuzz::reference
