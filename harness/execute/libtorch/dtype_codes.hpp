// Our dtypes against one release's numbers for them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "harness/case/tensor.hpp"
#include "harness/execute/libtorch/adapter.hpp"

namespace atenfuzz {

/// The members of c10::ScalarType, in the order of DType.
// clang-format off
inline constexpr std::array<const char*, reference::kDTypeCount> kScalarTypes = {
    "Bool", "Byte", "Char", "Short", "Int", "Long", "Half", "BFloat16", "Float", "Double",
    "ComplexFloat", "ComplexDouble", "UInt16", "UInt32", "UInt64", "ComplexHalf", "Float8_e5m2",
    "Float8_e4m3fn", "Float8_e5m2fnuz", "Float8_e4m3fnuz", "Float8_e8m0fnu", "BComplex32",
    "Bits1x8", "Bits2x4", "Bits4x2", "Bits8", "Bits16", "Float4_e2m1fn_x2", "UInt1", "UInt2",
    "UInt3", "UInt4", "UInt5", "UInt6", "UInt7", "Int1", "Int2", "Int3", "Int4", "Int5", "Int6",
    "Int7", "QInt8", "QUInt8", "QInt32", "QUInt4x2", "QUInt2x4"};
// clang-format on

class DTypeCodes {
 public:
  explicit DTypeCodes(const adapter::Adapter& adapter) {
    std::ranges::transform(kScalarTypes, codes_.begin(), adapter.dtype_named);
  }

  /// Negative if the release lacks the dtype.
  std::int32_t code(DType dtype) const { return codes_[static_cast<std::size_t>(dtype)]; }
  std::optional<DType> dtype(std::int64_t code) const {
    const auto* found = std::ranges::find(codes_, code);
    if (code < 0 || found == codes_.end()) return std::nullopt;
    return static_cast<DType>(found - codes_.begin());
  }

 private:
  std::array<std::int32_t, reference::kDTypeCount> codes_{};
};

}  // namespace atenfuzz
