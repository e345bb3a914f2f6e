// Products with int8 matrices.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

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
