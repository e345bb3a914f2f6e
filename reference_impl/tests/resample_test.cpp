// Antialiased resizing, and the gradients of resizing.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

Answer antialiased(const Tensor& image, std::int64_t height, std::int64_t width) {
  return call("_upsample_bilinear2d_aa",
              {{"self", image}, {"output_size", integers({height, width})}});
}

}  // namespace

TEST_CASE("an antialiased filter widens as the image shrinks, and stops at the border") {
  const Answer row = antialiased(floats({1, 1, 1, 4}, {0, 7, 14, 21}), 1, 2);
  CHECK(text(row) == "float32[1,1,1,2] 5 16");
  CHECK_FALSE(allows(only(row).elements[0], {5.001, 0}));
  CHECK(text(antialiased(floats({1, 1, 2, 1}, {0, 12}), 4, 1)) == "float32[1,1,4,1] 0 3 9 12");
}

TEST_CASE("antialiased bytes may be off by their roundings, and no more") {
  const Answer row = antialiased(tensor(DType::UInt8, {1, 1, 1, 4}, {0, 70, 140, 210}), 1, 2);
  CHECK(text(row) == "uint8[1,1,1,2] 50 160");
  CHECK(only(row).elements[0].bound == 1);
}

TEST_CASE("an infinite pixel leaves alone the samples that are far from it") {
  const Answer row = antialiased(floats({1, 1, 1, 4}, {kInfinity, 1, 2, 3}), 1, 4);
  CHECK(text(row) == "float32[1,1,1,4] inf evaluation-order 2 3");
}

TEST_CASE("the gradient of a resize is its transpose") {
  const Tensor image = irregular({1, 2, 3, 8}, 1);
  const Tensor gradient = irregular({1, 2, 4, 3}, 2);
  for (const std::string name :
       {"upsample_nearest2d", "upsample_bilinear2d", "upsample_bicubic2d",
        "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa", "_upsample_lanczos2d_aa"}) {
    CAPTURE(name);
    const ExpectedTensor resized =
        only(call(name, {{"self", image}, {"output_size", integers({4, 3})}}));
    const ExpectedTensor back =
        only(call(name + "_backward", {{"grad_output", gradient},
                                       {"output_size", integers({4, 3})},
                                       {"input_size", integers({1, 2, 3, 8})}}));
    CHECK(std::fabs(paired(resized, gradient) - paired(back, image)) < 1e-12);
  }
}

}  // namespace atenfuzz::reference::testing
