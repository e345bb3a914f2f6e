// Dtypes and their encodings, shapes, type promotion and the table of exemptions.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <set>

#include "reference_impl/core/promotion.hpp"
#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("every bit pattern of a narrow float survives decoding and encoding") {
  for (const DType dtype : kAllDTypes) {
    if (!is_floating(dtype) || item_size(dtype) > 2) continue;
    const FloatFormat format = float_format(dtype);
    int changed = 0;
    for (std::uint32_t bits = 0; bits < 1U << (8 * item_size(dtype)); ++bits) {
      const double value = decode_narrow(format, bits);
      const std::uint32_t again = encode_narrow(format, value);
      const bool survives =
          std::isnan(value) ? std::isnan(decode_narrow(format, again)) : again == bits;
      if (!survives) ++changed;
    }
    CAPTURE(name(dtype));
    CHECK(changed == 0);
  }
}

TEST_CASE("float16 rounds to nearest, with ties to even") {
  const FloatFormat half = float_format(DType::Float16);
  CHECK(encode_narrow(half, 1.0) == 0x3c00);
  CHECK(encode_narrow(half, 1 + 0x1p-11) == 0x3c00);
  CHECK(encode_narrow(half, 1 + 0x3p-11) == 0x3c02);
  CHECK(encode_narrow(half, 0x1p-24) == 0x0001);
  CHECK(encode_narrow(half, -0x1p-25) == 0x8000);
  CHECK(encode_narrow(half, 65519) == 0x7bff);
  CHECK(encode_narrow(half, 65520) == 0x7c00);
}

TEST_CASE("a float8 without an infinity overflows to NaN") {
  const FloatFormat format = float_format(DType::Float8E4M3FN);
  CHECK(decode_narrow(format, 0x7e) == 448);
  CHECK(std::isnan(decode_narrow(format, encode_narrow(format, 480))));
}

TEST_CASE("a dtype is found by its name") {
  for (const DType dtype : kAllDTypes) CHECK(dtype_named(name(dtype)) == dtype);
  CHECK_FALSE(dtype_named("float"));
}

TEST_CASE("shapes broadcast from their last dimension, and one stretches to zero") {
  CHECK(broadcast(Shape{3, 1}, Shape{4}) == Shape{3, 4});
  CHECK(broadcast(Shape{}, Shape{0}) == Shape{0});
  CHECK(broadcast(Shape{1, 2}, Shape{0, 1}) == Shape{0, 2});
  CHECK_FALSE(broadcast(Shape{2}, Shape{0}));
}

TEST_CASE("a count of elements saturates, unless a size is zero") {
  CHECK(numel(Shape{INT64_MAX, 2}) == INT64_MAX);
  CHECK(numel(Shape{INT64_MAX, 2, 0}) == 0);
}

TEST_CASE("strides tell a view's extent and whether it may overlap") {
  CHECK(contiguous_strides(Shape{2, 0, 3}) == Strides{3, 3, 1});
  CHECK(extent(Shape{2, 3}, Strides{10, 2}) == 15);
  CHECK_FALSE(may_overlap(Shape{2, 3}, Strides{1, 2}));
  CHECK_FALSE(may_overlap(Shape{0, 3}, Strides{0, 0}));
  CHECK(may_overlap(Shape{2, 3}, Strides{0, 1}));
  CHECK(may_overlap(Shape{2, 3}, Strides{2, 1}));
}

TEST_CASE("two dtypes promote to the smallest that holds both") {
  using enum DType;
  const std::vector<std::array<DType, 3>> table = {{Bool, UInt8, UInt8},
                                                   {UInt8, Int8, Int16},
                                                   {UInt8, Int32, Int32},
                                                   {Int64, Float16, Float16},
                                                   {Float16, BFloat16, Float32},
                                                   {BFloat16, Float64, Float64},
                                                   {Int64, Complex64, Complex64},
                                                   {Float16, Complex64, Complex64},
                                                   {Float64, Complex64, Complex128}};
  for (const auto& [a, b, promoted] : table) {
    CHECK(promote_types(a, b) == promoted);
    CHECK(promote_types(b, a) == promoted);
  }
}

TEST_CASE("zero-dim tensors and Python numbers promote only to a higher category") {
  using enum DType;
  const auto result = [](const Value& a, const Value& b) {
    return only(call("mul", {{"self", a}, {"other", b}})).dtype;
  };
  CHECK(result(tensor(Int8, {1}), tensor(Int64, {})) == Int8);
  CHECK(result(tensor(Int8, {0}), tensor(Float64, {})) == Float64);
  CHECK(result(tensor(Int8, {}), tensor(Int32, {})) == Int32);
  CHECK(result(tensor(Int8, {}), integer(1)) == Int8);
  CHECK(result(tensor(Bool, {1}), integer(1)) == Int64);
  CHECK(result(tensor(Int64, {1}), 1.0) == Float32);
  CHECK(result(tensor(Float16, {}), 1.0) == Float16);
  CHECK(result(tensor(Float64, {1}), Complex{}) == Complex128);
  CHECK(result(tensor(Float32, {1}), tensor(Complex128, {})) == Complex64);
}

TEST_CASE("each exemption stands at its own index, under a name of its own") {
  std::set<std::string_view> names;
  for (const ExemptionInfo& info : exemptions()) {
    CHECK(static_cast<std::size_t>(info.exemption) == names.size());
    CHECK(names.insert(info.name).second);
    CHECK_FALSE(info.source.empty());
  }
  CHECK(exemptions().back().exemption >= Exemption::RunningStatistics);
}

}  // namespace atenfuzz::reference::testing
