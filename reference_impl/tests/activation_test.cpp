// The activation functions: their pieces, their derivatives and their rejections.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {
namespace {

/// The answer at -4, -1, 0.25 and 4.
std::string activated(const std::string& name, std::vector<Named> options = {}) {
  options.push_back({"self", floats({4}, {-4, -1, 0.25, 4})});
  if (name.ends_with("_backward")) options.push_back({"grad_output", floats({4}, {2, 2, 2, 2})});
  return text(call(name, options));
}

}  // namespace

TEST_CASE("softplus_backward is finite where its exponential is not") {
  CHECK(text(call("softplus_backward", {{"grad_output", floats({2}, {2, -88})},
                                        {"self", floats({2}, {0, 99})},
                                        {"beta", 1.0},
                                        {"threshold", 100.0}})) == "float32[2] 1 -88");
}

TEST_CASE("a piecewise activation takes each of its pieces") {
  CHECK(activated("relu6") == "float32[4] 0 0 0.25 4");
  CHECK(activated("hardsigmoid") == "float32[4] 0 0.333333 0.541667 1");
  CHECK(activated("hardswish") == "float32[4] 0 -0.333333 0.135417 4");
  CHECK(activated("hardtanh", {{"min_val", -2.0}, {"max_val", 1.0}}) == "float32[4] -2 -1 0.25 1");
  CHECK(activated("threshold", {{"threshold", -1.0}, {"value", 9.0}}) == "float32[4] 9 9 0.25 4");
  CHECK(activated("hardshrink", {{"lambd", 1.0}}) == "float32[4] -4 0 0 4");
  CHECK(activated("softshrink", {{"lambd", 0.5}}) == "float32[4] -3.5 -0.5 0 3.5");
  CHECK(activated("leaky_relu", {{"negative_slope", 0.5}}) == "float32[4] -2 -0.5 0.25 4");
  CHECK(activated("selu") == "float32[4] -1.7259 -1.11133 0.262675 4.2028");
  CHECK(activated("softplus", {{"beta", 1.0}, {"threshold", 0.0}}) ==
        "float32[4] 0.0181499 0.313262 0.25 4");
}

TEST_CASE("the backward of a piecewise activation scales the gradient by the slope") {
  CHECK(activated("hardsigmoid_backward") == "float32[4] 0 0.333333 0.333333 0");
  CHECK(activated("hardswish_backward") == "float32[4] 0 0.333333 1.16667 2");
  CHECK(activated("hardtanh_backward", {{"min_val", -2.0}, {"max_val", 1.0}}) ==
        "float32[4] 0 2 2 0");
  CHECK(activated("threshold_backward", {{"threshold", -1.0}}) == "float32[4] 0 0 2 2");
  CHECK(activated("softshrink_backward", {{"lambd", 0.5}}) == "float32[4] 2 2 0 2");
  CHECK(activated("leaky_relu_backward", {{"negative_slope", 0.5}}) == "float32[4] 1 1 2 2");
}

TEST_CASE("at a kink the slope of either side passes") {
  const Expectation slope =
      only(call("leaky_relu_backward",
                {{"grad_output", floats({}, {1})}, {"self", floats({})}, {"negative_slope", 0.5}}))
          .elements.at(0);
  CHECK(allows(slope, {0.5}));
  CHECK(allows(slope, {1}));
  CHECK_FALSE(allows(slope, {2}));
}

TEST_CASE("the backward of a complex tanh conjugates the derivative") {
  CHECK(text(call("tanh_backward", {{"grad_output", tensor(DType::Complex64, {}, {1, 0})},
                                    {"output", tensor(DType::Complex64, {}, {1, 1})}})) ==
        "complex64[] 1:2");
}

TEST_CASE("prelu has one weight, or one for each channel") {
  const Tensor self = floats({1, 2, 2}, {-1, 1, -1, -2});
  CHECK(text(call("prelu", {{"self", self}, {"weight", floats({2}, {2, 3})}})) ==
        "float32[1,2,2] -2 1 -3 -6");
  CHECK(text(call("prelu", {{"self", floats({}, {-1})}, {"weight", floats({1}, {2})}})) ==
        "float32[] -2");
  CHECK(rule(call("prelu", {{"self", self}, {"weight", floats({3})}})) ==
        "there is neither one weight nor one for each channel");
}

TEST_CASE("glu gates the first half of a dimension by the second") {
  const Named self = {"self", floats({4}, {2, 4, 0, 0})};
  const Named dim = {"dim", integer(-1)};
  CHECK(text(call("glu", {self, dim})) == "float32[2] 1 2");
  CHECK(text(call("glu_backward", {{"grad_output", floats({2}, {1, 2})}, self, dim})) ==
        "float32[4] 0.5 1 0.5 2");
  CHECK(rule(call("glu", {{"self", floats({3})}, dim})) ==
        "the dimension to halve has an odd size");
}

TEST_CASE("an activation rejects an option that has no meaning") {
  const Named self = {"self", floats({1})};
  CHECK(rule(call("celu", {self, {"alpha", 0.0}})) == "alpha is zero");
  CHECK(rule(call("softshrink", {self, {"lambd", -1.0}})) == "lambd is negative");
  CHECK(rule(call("gelu", {self, {"approximate", std::string("erf")}})) ==
        "approximate is neither none nor tanh");
}

}  // namespace atenfuzz::reference::testing
