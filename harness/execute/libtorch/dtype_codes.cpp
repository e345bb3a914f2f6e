#include "harness/execute/libtorch/dtype_codes.hpp"

#include <algorithm>

namespace atenfuzz {
namespace {

// The members of c10::ScalarType, in the order of DType.
constexpr std::array<const char*, reference::kDTypeCount> kScalarTypes = {"Bool",
                                                                          "Byte",
                                                                          "Char",
                                                                          "Short",
                                                                          "Int",
                                                                          "Long",
                                                                          "Half",
                                                                          "BFloat16",
                                                                          "Float",
                                                                          "Double",
                                                                          "ComplexFloat",
                                                                          "ComplexDouble",
                                                                          "UInt16",
                                                                          "UInt32",
                                                                          "UInt64",
                                                                          "ComplexHalf",
                                                                          "Float8_e5m2",
                                                                          "Float8_e4m3fn",
                                                                          "Float8_e5m2fnuz",
                                                                          "Float8_e4m3fnuz",
                                                                          "Float8_e8m0fnu",
                                                                          "BComplex32",
                                                                          "Bits1x8",
                                                                          "Bits2x4",
                                                                          "Bits4x2",
                                                                          "Bits8",
                                                                          "Bits16",
                                                                          "Float4_e2m1fn_x2",
                                                                          "UInt1",
                                                                          "UInt2",
                                                                          "UInt3",
                                                                          "UInt4",
                                                                          "UInt5",
                                                                          "UInt6",
                                                                          "UInt7",
                                                                          "Int1",
                                                                          "Int2",
                                                                          "Int3",
                                                                          "Int4",
                                                                          "Int5",
                                                                          "Int6",
                                                                          "Int7",
                                                                          "QInt8",
                                                                          "QUInt8",
                                                                          "QInt32",
                                                                          "QUInt4x2",
                                                                          "QUInt2x4"};

}  // namespace

DTypeCodes::DTypeCodes(const adapter::Adapter& adapter) {
  std::ranges::transform(kScalarTypes, codes_.begin(), adapter.dtype_named);
}

std::optional<DType> DTypeCodes::dtype(std::int64_t code) const {
  const auto* found = std::ranges::find(codes_, code);
  if (code < 0 || found == codes_.end()) return std::nullopt;
  return static_cast<DType>(found - codes_.begin());
}

}  // namespace atenfuzz
