// The values, gradients and rejections of pooling and unpooling.
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

Answer pool_row(const std::string& name, const std::vector<Named>& changes = {}) {
  return call_changing(name,
                       {{"self", floats({1, 5}, {1, 5, 5, 2, 4})},
                        {"kernel_size", integers({2})},
                        {"stride", integers({})},
                        {"padding", integers({0})},
                        {"dilation", name.starts_with("max") ? integers({1}) : Value()}},
                       changes);
}

Answer unpool_pair(const Values& indices) {
  return call("max_unpool2d", {{"self", floats({1, 1, 2}, {7, 8})},
                               {"indices", longs({1, 1, 2}, indices)},
                               {"output_size", integers({1, 3})}});
}

}  // namespace

TEST_CASE("average pooling counts the padding if asked, but never what overhangs it") {
  CHECK(text(pool_row("avg_pool1d")) == "float32[1,2] 3 3.5");
  CHECK(text(pool_row("avg_pool1d", {{"padding", integers({1})}})) == "float32[1,3] 1 5 3");
  CHECK(text(pool_row("avg_pool1d", {{"padding", integers({1})}, {"count_include_pad", true}})) ==
        "float32[1,3] 0.5 5 3");
  CHECK(text(pool_row("avg_pool1d", {{"ceil_mode", true}, {"count_include_pad", true}})) ==
        "float32[1,3] 3 3.5 4");
}

TEST_CASE("max pooling keeps a NaN, and in ceil mode begins no window past the image") {
  CHECK(text(pool_row("max_pool1d", {{"dilation", integers({3})}})) == "float32[1,1] 2");
  CHECK(text(pool_row("max_pool1d", {{"self", floats({1, 2}, {kNan, 1})}})) == "float32[1,1] nan");
  CHECK(text(pool_row("max_pool1d", {{"padding", integers({1})}, {"ceil_mode", true}})) ==
        "float32[1,3] 1 5 4");
}

TEST_CASE("adaptive windows cover every pixel that their share touches") {
  const std::vector<Named> arguments = {{"self", floats({1, 5}, {1, 2, 3, 4, 5})},
                                        {"output_size", integers({3})}};
  CHECK(text(call("adaptive_avg_pool1d", arguments)) == "float32[1,3] 1.5 3 4.5");
  CHECK(text(call("adaptive_max_pool1d", arguments)) == "float32[1,3] 2 4 5; int64[1,3] * * *");
}

TEST_CASE("an index of max pooling may point at any maximum of its own window") {
  const Tensor self = floats({1, 6}, {1, 5, 5, 5, 0, 0});
  const Outputs pooled = outputs(
      pool_row("max_pool1d_with_indices", {{"self", self}, {"kernel_size", integers({3})}}));
  const auto check = [&](double first) {
    return pooled.check(std::vector{floats({1, 2}, {5, 5}), longs({1, 2}, {first, 3})});
  };
  CHECK_FALSE(check(1));
  CHECK_FALSE(check(2));
  CHECK(check(0).value().rule == "an index points at the maximum");
  CHECK(check(3).value().rule == "an index lies in its window");
}

TEST_CASE("a pool that does not fit its input is rejected") {
  CHECK(rule(pool_row("max_pool1d", {{"padding", integers({2})}})) ==
        "a padding is more than half of the kernel");
  CHECK(rule(pool_row("avg_pool1d", {{"kernel_size", integers({6})}})) ==
        "the kernel is larger than the padded input");
  CHECK(rule(pool_row("avg_pool2d")) == "the input has the wrong rank");
  CHECK(outputs(pool_row("avg_pool1d", {{"self", floats({0, 4})}})).may_reject ==
        Exemption::DeliberateCheck);
  CHECK_FALSE(outputs(pool_row("avg_pool1d", {{"self", floats({0, 1, 4})}})).may_reject);
}

TEST_CASE("no release may pool a row that is shorter than the kernel") {
  const auto pool = [](Release release) {
    return call("max_pool1d",
                {{"self", floats({1, 1, 1})},
                 {"kernel_size", integers({2})},
                 {"stride", integers({})},
                 {"padding", integers({0})},
                 {"dilation", integers({1})}},
                release);
  };
  CHECK(rule(pool({1, 9, 0})) == "the kernel is larger than the padded input");
  CHECK(rule(pool(kLatest)) == "the kernel is larger than the padded input");
}

TEST_CASE("the gradient of average pooling is its adjoint") {
  const Tensor self = irregular({2, 5, 6}, 1);
  const std::vector<Named> arguments = {{"self", self},
                                        {"kernel_size", integers({3, 2})},
                                        {"stride", integers({2, 1})},
                                        {"padding", integers({1})},
                                        {"ceil_mode", true}};
  const ExpectedTensor output = only(call("avg_pool2d", arguments));
  const Tensor gradient = irregular(output.shape, 2);
  CHECK(paired(only(call_changing("avg_pool2d_backward", arguments, {{"grad_output", gradient}})),
               self) == Catch::Approx(paired(output, gradient)));
}

TEST_CASE("gradients that reach one pixel add up, but unpooling may keep either") {
  CHECK(text(unpool_pair({2, 0})) == "float32[1,1,3] 8 0 7");
  CHECK(text(unpool_pair({1, 1})) == "float32[1,1,3] 0 repeated-indices 0");
  CHECK(rule(unpool_pair({0, 3})) == "an index is out of range");
  CHECK(text(call("adaptive_max_pool2d_backward", {{"grad_output", floats({1, 1, 2}, {7, 8})},
                                                   {"self", floats({1, 1, 3})},
                                                   {"indices", longs({1, 1, 2}, {1, 1})}})) ==
        "float32[1,1,3] 0 15 0");
}

}  // namespace atenfuzz::reference::testing
