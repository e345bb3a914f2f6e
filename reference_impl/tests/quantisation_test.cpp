// Fake quantisation, and products with int8 matrices.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("fake quantisation rounds halves to even, and clamps even an infinity") {
  CHECK(text(call("fake_quantize_per_tensor_affine_cachemask",
                  {{"self", floats({4}, {0.25, 0.75, -3, kInfinity})},
                   {"scale", 0.5},
                   {"zero_point", integer(1)},
                   {"quant_min", integer(0)},
                   {"quant_max", integer(7)}})) == "float32[4] 0 1 -0.5 3; bool[4] 1 1 0 0");
}

TEST_CASE("each channel is quantised with its own scale") {
  CHECK(text(call("fake_quantize_per_channel_affine", {{"self", floats({1, 2}, {2.6, 2.6})},
                                                       {"scale", floats({2}, {1, 2})},
                                                       {"zero_point", tensor(DType::Int32, {2})},
                                                       {"axis", integer(1)},
                                                       {"quant_min", integer(0)},
                                                       {"quant_max", integer(7)}})) ==
        "float32[1,2] 3 2");
}

TEST_CASE("products of int8 do not wrap around") {
  const Tensor row = tensor(DType::Int8, {1, 2}, {100, -128});
  CHECK(
      text(call("_int_mm", {{"self", row}, {"mat2", tensor(DType::Int8, {2, 1}, {100, -128})}})) ==
      "int32[1,1] 26384");
  CHECK(text(call("_weight_int8pack_mm", {{"self", floats({1, 2}, {4, 1})},
                                          {"mat2", row},
                                          {"scales", floats({1}, {0.5})}})) == "float32[1,1] 136");
}

}  // namespace atenfuzz::reference::testing
