#include "reference_impl/core/dtype.hpp"

#include <algorithm>

namespace atenfuzz::reference {
namespace {

// In the order of the enumeration.
constexpr std::array<std::string_view, kDTypeCount> kNames = {
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
    "complex128",
    "uint16",
    "uint32",
    "uint64",
    "complex32",
    "float8_e5m2",
    "float8_e4m3fn",
    "float8_e5m2fnuz",
    "float8_e4m3fnuz",
    "float8_e8m0fnu",
    "bcomplex32",
    "bits1x8",
    "bits2x4",
    "bits4x2",
    "bits8",
    "bits16",
    "float4_e2m1fn_x2",
    "uint1",
    "uint2",
    "uint3",
    "uint4",
    "uint5",
    "uint6",
    "uint7",
    "int1",
    "int2",
    "int3",
    "int4",
    "int5",
    "int6",
    "int7",
    "qint8",
    "quint8",
    "qint32",
    "quint4x2",
    "quint2x4",
};

}  // namespace

std::string_view name(DType dtype) { return kNames.at(static_cast<std::size_t>(dtype)); }

std::optional<DType> dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<DType>(found - kNames.begin());
}

}  // namespace atenfuzz::reference
