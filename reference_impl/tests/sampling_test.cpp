// The values and rejections of upsampling and grid sampling.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

Answer resize_row(const std::string& name, const Values& row, std::int64_t size,
                  bool align_corners = false) {
  return call(name, {{"self", floats({1, 1, std::ssize(row)}, row)},
                     {"output_size", integers({size})},
                     {"align_corners", align_corners}});
}

/// The row 10, 20, 40, whose pixels lie at -1, 0 and 1.
Expectation sample_row(double x, std::int64_t interpolation, std::int64_t padding) {
  return only(call("grid_sampler", {{"input", floats({1, 1, 1, 3}, {10, 20, 40})},
                                    {"grid", floats({1, 1, 1, 2}, {x, 0})},
                                    {"interpolation_mode", interpolation},
                                    {"padding_mode", padding},
                                    {"align_corners", true}}))
      .elements[0];
}

}  // namespace

TEST_CASE("upsampling aligns the edges of the image, or the centres of its corners") {
  CHECK(text(resize_row("upsample_linear1d", {0, 12}, 4)) == "float32[1,1,4] 0 3 9 12");
  CHECK(text(resize_row("upsample_linear1d", {0, 12}, 4, true)) == "float32[1,1,4] 0 4 8 12");
  CHECK(text(resize_row("upsample_nearest1d", {1, 2, 3}, 2)) == "float32[1,1,2] 1 2");
  CHECK(text(resize_row("_upsample_nearest_exact1d", {1, 2, 3}, 2)) == "float32[1,1,2] 1 3");
  CHECK(text(call("upsample_bicubic2d",
                  {{"self", floats({1, 1, 1, 2}, {0, 256})}, {"output_size", integers({1, 4})}})) ==
        "float32[1,1,1,4] -27 58 198 283");
  CHECK(rule(resize_row("upsample_nearest1d", {1}, 0)) == "a spatial size is not positive");
}

TEST_CASE("a scale factor gives the output's size, and is used as it is") {
  const Tensor input = floats({1, 1, 3}, {0, 3, 6});
  CHECK(text(call("upsample_linear1d", {{"input", input}, {"scale_factors", list({1.5})}})) ==
        "float32[1,1,4] 0 1.5 3.5 5.5");
  CHECK(rule(call("upsample_linear1d", {{"input", input}})) ==
        "not exactly one of output_size and scale_factors is given");
}

TEST_CASE("either pixel is nearest only where rounding can decide it") {
  const Expectation by_thirds = only(resize_row("upsample_nearest1d", {1, 2}, 6)).elements[3];
  CHECK(allows(by_thirds, {1, 0}));
  CHECK(allows(by_thirds, {2, 0}));
  CHECK_FALSE(allows(only(resize_row("upsample_nearest1d", {1, 2}, 4)).elements[2], {1, 0}));
}

TEST_CASE("grid sampling pads with zeros, the border or a reflection") {
  CHECK(allows(sample_row(0.5, 0, 0), {30, 0}));
  CHECK_FALSE(allows(sample_row(0.5, 0, 0), {30.001, 0}));
  CHECK(sample_row(1.25, 0, 0).value.real == 30);
  CHECK(sample_row(1.25, 0, 1).value.real == 40);
  CHECK(sample_row(1.25, 0, 2).value.real == 35);
  CHECK(sample_row(0.25, 1, 0).value.real == 20);
}

TEST_CASE("a NaN in a grid is read as -1, by a rule of its own") {
  const Answer answer = call("grid_sampler", {{"input", floats({1, 1, 1, 3}, {10, 20, 40})},
                                              {"grid", floats({1, 1, 2, 2}, {1, 0, kNan, 0})},
                                              {"interpolation_mode", integer(0)},
                                              {"padding_mode", integer(0)},
                                              {"align_corners", true}});
  CHECK(text(answer) == "float32[1,1,1,2] 40 *");
  const auto check = [&](double sample) {
    return outputs(answer).check(std::vector{floats({1, 1, 1, 2}, {40, sample})});
  };
  CHECK_FALSE(check(10));
  CHECK(check(0).value().rule == "a NaN in the grid is read as -1");
  CHECK(check(kNan));
}

TEST_CASE("an affine grid maps the centre of each pixel") {
  CHECK(text(call("affine_grid_generator", {{"theta", floats({1, 2, 3}, {2, 0, 10, 0, 1, 0})},
                                            {"size", integers({1, 1, 1, 2})}})) ==
        "float32[1,1,2,2] 9 0 11 0");
}

}  // namespace atenfuzz::reference::testing
