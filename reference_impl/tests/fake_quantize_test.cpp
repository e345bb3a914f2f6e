// The values and rejections of fake quantisation.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

Answer on_levels(const Values& row, double scale, std::int64_t zero_point) {
  return call("fake_quantize_per_tensor_affine_cachemask",
              {{"self", floats({std::ssize(row)}, row)},
               {"scale", scale},
               {"zero_point", zero_point},
               {"quant_min", integer(0)},
               {"quant_max", integer(7)}});
}

}  // namespace

TEST_CASE("fake quantisation rounds a tie to even, shifts it, and then clamps it") {
  const Answer answer = on_levels({-9, 0.25, 0.75, kInfinity}, 0.5, 1);
  CHECK(text(answer) == "float32[4] -0.5 0 1 3; bool[4] 0 1 1 0");
  CHECK_FALSE(allows(outputs(answer).tensors[0].elements[1], {0.5, 0}));
  CHECK(rule(on_levels({0}, 1, 8)) == "a zero point is not a level");
}

TEST_CASE("either level passes only where the quotient's rounding can decide it") {
  const ExpectedTensor result = outputs(on_levels({0.15, 0.16}, 0.1, 0)).tensors[0];
  CHECK(allows(result.elements[0], {0.1, 0}));
  CHECK(allows(result.elements[0], {0.2, 0}));
  CHECK_FALSE(allows(result.elements[1], {0.1, 0}));
}

TEST_CASE("each channel has its own levels, and a clamped element has no gradient") {
  CHECK(text(call("fake_quantize_per_channel_affine",
                  {{"self", floats({2, 2}, {1.2, 1.2, -3, -3})},
                   {"scale", floats({2}, {1, 2})},
                   {"zero_point", tensor(DType::Int32, {2}, {0, 1})},
                   {"axis", integer(1)},
                   {"quant_min", integer(0)},
                   {"quant_max", integer(7)}})) == "float32[2,2] 1 2 0 -2");
  CHECK(text(call("fake_quantize_per_channel_affine_cachemask_backward",
                  {{"grad", floats({2}, {3, 4})}, {"mask", tensor(DType::Bool, {2}, {0, 1})}})) ==
        "float32[2] 0 4");
}

}  // namespace atenfuzz::reference::testing
