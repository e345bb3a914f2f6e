// The values and rejections of the Fourier transforms.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

Answer transform(const std::string& name, const Tensor& self, std::vector<Named> options = {}) {
  options.insert(options.begin(), {{"self", self}, {"dim", integer(-1)}});
  return call("fft_" + name, options);
}

}  // namespace

TEST_CASE("each transform has its direction, scale and half spectrum") {
  const Tensor signal = longs({4}, {0, 1, 2, 3});
  const Tensor half = tensor(DType::Complex128, {3}, {6, 0, -2, 2, -2, 0});
  CHECK(text(transform("fft", signal)) == "complex64[4] 6:0 -2:2 -2:0 -2:-2");
  CHECK(text(transform("ifft", signal)) == "complex64[4] 1.5:0 -0.5:-0.5 -0.5:0 -0.5:0.5");
  CHECK(text(transform("rfft", signal)) == "complex64[3] 6:0 -2:2 -2:0");
  CHECK(text(transform("ihfft", signal)) == "complex64[3] 1.5:0 -0.5:-0.5 -0.5:0");
  CHECK(text(transform("irfft", half)) == "float64[4] 0 1 2 3");
  CHECK(text(transform("hfft", half)) == "float64[4] 0 12 8 4");
}

TEST_CASE("n trims or pads the signal, and norm scales the result") {
  const Tensor signal = floats({2}, {2, 9});
  CHECK(text(transform("fft", signal, {{"n", integer(1)}})) == "complex64[1] 2:0");
  CHECK(text(transform("rfft", floats({0}), {{"n", integer(2)}})) == "complex64[2] 0:0 0:0");
  CHECK(text(transform("rfft", signal, {{"n", integer(4)}, {"norm", std::string("ortho")}})) ==
        "complex64[3] 5.5:0 1:-4.5 -3.5:0");
  CHECK(rule(transform("fft", signal, {{"norm", std::string("unit")}})) == "norm is unknown");
}

TEST_CASE("a transform needs a point, but not a signal to apply to") {
  for (const char* name : {"fft", "ifft", "rfft", "irfft", "hfft", "ihfft"}) {
    CHECK(rule(transform(name, floats({1, 0}))) == "a transform needs at least one point");
    const Outputs empty_batch = outputs(transform(name, floats({0, 3})));
    CHECK(empty_batch.tensors.at(0).elements.empty());
    CHECK_FALSE(empty_batch.may_reject);
  }
}

TEST_CASE("rfft rejects a complex input") {
  CHECK(rule(transform("rfft", tensor(DType::Complex64, {2}))) == "the input is not real");
}

TEST_CASE("a transform of several dimensions halves only the last of them") {
  const Tensor image = floats({2, 2}, {1, 2, 3, 4});
  const Tensor spectrum = tensor(DType::Complex64, {2, 2}, {10, 0, -2, 0, -4, 0, 0, 0});
  CHECK(text(call("fft_fftn", {{"self", image}})) == "complex64[2,2] 10:0 -2:0 -4:0 0:0");
  CHECK(text(call("fft_irfft2", {{"self", spectrum}, {"dim", integers({0, 1})}})) ==
        "float32[2,2] 1 2 3 4");
  CHECK(
      only(call("fft_rfftn", {{"self", image}, {"s", integers({6, 4})}, {"dim", integers({1, 0})}}))
          .shape == Shape{3, 6});
  CHECK(text(call("_fft_c2r", {{"self", spectrum},
                               {"dim", integers({0, 1})},
                               {"normalization", integer(1)},
                               {"last_dim_size", integer(2)}})) == "float32[2,2] 2 4 6 8");
  CHECK(rule(call("fft_fftn", {{"self", image}, {"dim", integers({0, -2})}})) ==
        "a dim is repeated");
}

TEST_CASE("the sample frequencies turn negative at the middle") {
  CHECK(text(call("fft_fftfreq", {{"n", integer(4)}, {"d", 0.5}})) == "float32[4] 0 0.5 -1 -0.5");
  CHECK(text(call("fft_rfftfreq", {{"n", integer(4)}, {"d", 0.5}})) == "float32[3] 0 0.5 1");
}

}  // namespace atenfuzz::reference::testing
