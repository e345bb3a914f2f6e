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

}  // namespace atenfuzz::reference::testing
