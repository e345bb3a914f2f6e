// The values and rejections of the operators that only move data.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("reshape infers one size, if only one value fits") {
  const auto reshape = [](const Tensor& self, const Value& shape) {
    return call("reshape", {{"self", self}, {"shape", shape}});
  };
  CHECK(text(reshape(longs({4}, {1, 2, 3, 4}), integers({2, -1}))) == "int64[2,2] 1 2 3 4");
  CHECK(text(reshape(longs({0}), integers({3, -1}))) == "int64[3,0]");
  CHECK(rule(reshape(longs({0}), integers({0, -1}))) ==
        "the size to be inferred could be anything");
  CHECK(rule(reshape(longs({4}), integers({3, -1}))) == "the shape has another number of elements");
  CHECK(rule(reshape(longs({4}), integers({-2, -2}))) == "a size is negative");
}

TEST_CASE("flatten, squeeze and unsqueeze take a zero-dim tensor") {
  const Tensor x = longs({}, {7});
  CHECK(text(call("flatten", {{"self", x}, {"start_dim", integer(0)}, {"end_dim", integer(-1)}})) ==
        "int64[1] 7");
  CHECK(text(call("squeeze", {{"self", x}, {"dim", integer(0)}})) == "int64[] 7");
  CHECK(text(call("unsqueeze", {{"self", x}, {"dim", integer(-1)}})) == "int64[1] 7");
  CHECK(text(call("squeeze", {{"self", longs({1, 0, 1})}})) == "int64[0]");
}

TEST_CASE("permute, transpose and flip reorder the elements") {
  const Tensor x = longs({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(text(call("permute", {{"self", x}, {"dims", integers({-1, 0})}})) ==
        "int64[3,2] 1 4 2 5 3 6");
  CHECK(text(call("transpose", {{"self", x}, {"dim0", integer(0)}, {"dim1", integer(1)}})) ==
        "int64[3,2] 1 4 2 5 3 6");
  CHECK(text(call("flip", {{"self", x}, {"dims", integers({1})}})) == "int64[2,3] 3 2 1 6 5 4");
  CHECK(rule(call("permute", {{"self", x}, {"dims", integers({0, -2})}})) == "a dim is repeated");
}

TEST_CASE("expand stretches only a dimension of size one") {
  const auto expand = [](const Value& size) {
    return call("expand", {{"self", longs({2, 1}, {1, 2})}, {"size", size}});
  };
  CHECK(text(expand(integers({1, -1, 2}))) == "int64[1,2,2] 1 1 2 2");
  CHECK(text(expand(integers({2, 0}))) == "int64[2,0]");
  CHECK(rule(expand(integers({0, 1}))) == "a dimension whose size is not one is expanded");
  CHECK(rule(expand(integers({-1, 2, 1}))) == "a size is negative");
}

TEST_CASE("cat promotes, and skips a tensor of shape [0] but no other empty one") {
  const auto cat = [](const Value& tensors) {
    return call("cat", {{"tensors", tensors}, {"dim", integer(1)}});
  };
  const Tensor column = longs({2, 1}, {1, 2});
  CHECK(text(cat(list({floats({0}), column, longs({2, 0}), column}))) == "float32[2,2] 1 1 2 2");
  CHECK(rule(cat(list({column, longs({0, 1})}))) ==
        "the tensors differ in a dimension that is not joined");
  CHECK(rule(cat(list({longs({})}))) == "a tensor is zero-dim");
  CHECK(rule(cat(list({}))) == "the list of tensors is empty");
}

TEST_CASE("stack joins tensors of one shape along a new dimension") {
  const auto stack = [](const Tensor& second) {
    return call("stack", {{"tensors", list({longs({2}, {1, 2}), second})}, {"dim", integer(-1)}});
  };
  CHECK(text(stack(longs({2}, {3, 4}))) == "int64[2,2] 1 3 2 4");
  CHECK(rule(stack(longs({0}))) == "the tensors differ in shape");
}

}  // namespace atenfuzz::reference::testing
