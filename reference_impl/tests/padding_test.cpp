// The values and rejections of padding, tiling, rolling and shuffling.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("each mode of padding continues a row in its own way") {
  const Tensor x = longs({1, 3}, {1, 2, 3});
  CHECK(text(call("pad",
                  {{"self", x}, {"pad", integers({2, 1})}, {"mode", std::string("reflect")}})) ==
        "int64[1,6] 3 2 1 2 3 2");
  CHECK(text(call("pad",
                  {{"self", x}, {"pad", integers({2, 1})}, {"mode", std::string("replicate")}})) ==
        "int64[1,6] 1 1 1 2 3 3");
  CHECK(text(call("pad",
                  {{"self", x}, {"pad", integers({2, 1})}, {"mode", std::string("circular")}})) ==
        "int64[1,6] 2 3 1 2 3 1");
  CHECK(text(call("constant_pad_nd",
                  {{"self", x}, {"pad", integers({-1, 0, 1, 0})}, {"value", integer(9)}})) ==
        "int64[2,2] 9 9 2 3");
  CHECK(rule(call("pad",
                  {{"self", x}, {"pad", integers({3, 0})}, {"mode", std::string("reflect")}})) ==
        "a reflection is not shorter than its dimension");
  CHECK(rule(call("pad",
                  {{"self", x}, {"pad", integers({-2, -2})}, {"mode", std::string("constant")}})) ==
        "more is cropped than there is");
}

TEST_CASE("the gradient of padding adds up the places that show an element") {
  const Tensor gradient = floats({1, 4}, {1, 10, 100, 1000});
  CHECK(text(call("reflection_pad1d_backward", {{"grad_output", gradient},
                                                {"self", floats({1, 3})},
                                                {"padding", integers({1, 0})}})) ==
        "float32[1,3] 10 101 1000");
  CHECK(text(call("replication_pad1d_backward", {{"grad_output", gradient},
                                                 {"self", floats({1, 3})},
                                                 {"padding", integers({1, 0})}})) ==
        "float32[1,3] 11 100 1000");
}

TEST_CASE("repeat, roll and the shifts take a tensor for one period") {
  const Tensor x = longs({3}, {1, 2, 3});
  CHECK(text(call("repeat", {{"self", x}, {"repeats", integers({1, 2})}})) ==
        "int64[1,6] 1 2 3 1 2 3");
  CHECK(text(call("tile", {{"self", longs({2, 1}, {1, 2})}, {"dims", integers({2})}})) ==
        "int64[2,2] 1 1 2 2");
  CHECK(text(call("roll",
                  {{"self", x}, {"shifts", integers({1, -5})}, {"dims", integers({0, 0})}})) ==
        "int64[3] 2 3 1");
  CHECK(text(call("roll", {{"self", longs({2, 2}, {1, 2, 3, 4})},
                           {"shifts", integers({1})},
                           {"dims", integers({})}})) == "int64[2,2] 4 1 2 3");
  CHECK(text(call("fft_fftshift", {{"self", x}})) == "int64[3] 3 1 2");
  CHECK(text(call("fft_ifftshift", {{"self", x}})) == "int64[3] 2 3 1");
}

TEST_CASE("the shuffles move channels, and change the shape of an empty tensor too") {
  const Values counting{1, 2, 3, 4, 5, 6, 7, 8};
  CHECK(text(call("pixel_shuffle",
                  {{"self", longs({4, 1, 2}, counting)}, {"upscale_factor", integer(2)}})) ==
        "int64[1,2,4] 1 3 2 4 5 7 6 8");
  CHECK(text(call("pixel_unshuffle",
                  {{"self", longs({1, 2, 4}, counting)}, {"downscale_factor", integer(2)}})) ==
        "int64[4,1,2] 1 3 2 4 5 7 6 8");
  CHECK(text(call("pixel_unshuffle", {{"self", longs({1, 0, 2})},
                                      {"downscale_factor", integer(2)}})) == "int64[4,0,1]");
  CHECK(text(call("channel_shuffle", {{"self", longs({1, 8, 1}, counting)},
                                      {"groups", integer(2)}})) == "int64[1,8,1] 1 5 2 6 3 7 4 8");
}

}  // namespace atenfuzz::reference::testing
