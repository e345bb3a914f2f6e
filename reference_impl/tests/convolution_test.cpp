// The values, gradients and rejections of convolutions, and of unfold and fold.
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

Answer convolve_row(const std::string& name, const std::vector<Named>& changes = {}) {
  return call_changing(name,
                       {{"input", floats({1, 4}, {1, 2, 3, 4})},
                        {"weight", floats({1, 1, 2}, {1, 10})},
                        {"stride", integers({1})},
                        {"padding", integers({0})},
                        {"dilation", integers({1})},
                        {"groups", integer(1)}},
                       changes);
}

Answer on_patches(const std::string& name, const std::vector<Named>& changes) {
  return call_changing(name,
                       {{"kernel_size", integers({1, 2})},
                        {"dilation", integers({1, 1})},
                        {"padding", integers({0, 0})},
                        {"stride", integers({1, 1})}},
                       changes);
}

}  // namespace

TEST_CASE("a convolution slides its kernel as the options say") {
  CHECK(text(convolve_row("conv1d")) == "float32[1,3] 21 32 43");
  CHECK(text(convolve_row("conv1d", {{"bias", floats({1}, {100})}})) == "float32[1,3] 121 132 143");
  CHECK(text(convolve_row("conv1d", {{"dilation", integers({2})}})) == "float32[1,2] 31 42");
  CHECK(text(convolve_row("conv1d", {{"stride", integers({2})}, {"padding", integers({1})}})) ==
        "float32[1,3] 10 32 4");
  CHECK(text(convolve_row("conv1d", {{"padding", std::string("same")}})) ==
        "float32[1,4] 21 32 43 4");
  CHECK(text(convolve_row("conv_transpose1d")) == "float32[1,5] 1 12 23 34 40");
  CHECK(text(convolve_row("conv1d", {{"input", floats({2, 1}, {1, 2})},
                                     {"weight", floats({2, 1, 1}, {3, 5})},
                                     {"groups", integer(2)}})) == "float32[2,1] 3 10");
}

TEST_CASE("a convolution over no channels is its bias") {
  const Answer answer = convolve_row(
      "conv1d",
      {{"input", floats({0, 3})}, {"weight", floats({1, 0, 2})}, {"bias", floats({1}, {7})}});
  CHECK(text(answer) == "float32[1,2] 7 7");
  CHECK_FALSE(outputs(answer).may_reject);
}

TEST_CASE("padding may or may not be multiplied by an infinite weight") {
  CHECK(text(convolve_row("conv1d", {{"weight", floats({1, 1, 1}, {kInfinity})},
                                     {"padding", integers({1})},
                                     {"stride", integers({3})}})) ==
        "float32[1,2] evaluation-order inf");
}

TEST_CASE("a convolution whose arguments do not fit is rejected") {
  CHECK(rule(convolve_row("conv1d", {{"dilation", integers({4})}})) ==
        "the kernel is larger than the padded input");
  CHECK(rule(convolve_row("conv1d", {{"input", floats({2, 4})}})) ==
        "the input's channels do not fit the weight");
  CHECK(
      rule(convolve_row("conv1d", {{"padding", std::string("same")}, {"stride", integers({2})}})) ==
      "padding='same' is given a stride");
  CHECK(rule(convolve_row("conv1d", {{"groups", integer(0)}})) == "groups is not positive");
  CHECK(rule(convolve_row("conv2d")) == "the input has the wrong rank");
}

TEST_CASE("the gradients of a convolution are its adjoints, transposed or not") {
  for (const bool transposed : {false, true}) {
    const Tensor input = irregular({2, 4, 5, 4}, 1);
    const Tensor weight = irregular({4, 2, 3, 2}, 2);
    const std::vector<Named> arguments = {{"input", input},
                                          {"weight", weight},
                                          {"stride", integers({2, 1})},
                                          {"padding", integers({1, 0})},
                                          {"dilation", integers({1, 2})},
                                          {"transposed", transposed},
                                          {"output_padding", integers({1, 0})},
                                          {"groups", integer(2)}};
    const ExpectedTensor output = only(call("convolution", arguments));
    const Tensor gradient = irregular(output.shape, 3);
    const Outputs gradients =
        outputs(call_changing("convolution_backward", arguments,
                              {{"grad_output", gradient}, {"output_mask", every_gradient()}}));
    CHECK(paired(gradients.tensors[0], input) == Catch::Approx(paired(output, gradient)));
    CHECK(paired(gradients.tensors[1], weight) == Catch::Approx(paired(output, gradient)));
  }
}

TEST_CASE("im2col makes a column of each patch, and col2im adds them back") {
  CHECK(text(on_patches("im2col", {{"self", floats({1, 1, 3}, {1, 2, 3})}})) ==
        "float32[2,2] 1 2 2 3");
  const Tensor columns = floats({2, 2}, {1, 2, 2, 3});
  CHECK(text(on_patches("col2im", {{"self", columns}, {"output_size", integers({1, 3})}})) ==
        "float32[1,1,3] 1 4 3");
  CHECK(rule(on_patches("col2im", {{"self", columns}, {"output_size", integers({1, 4})}})) ==
        "there is not one column for each position");
}

}  // namespace atenfuzz::reference::testing
