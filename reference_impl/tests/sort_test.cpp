// sort, and its check of the indices where elements tie.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("a stable sort keeps ties in order, with NaN above every number") {
  const auto sort = [](bool descending) {
    return call("sort", {{"self", floats({4}, {2, kNan, 1, 2})},
                         {"stable", true},
                         {"dim", integer(0)},
                         {"descending", descending}});
  };
  CHECK(text(sort(false)) == "float32[4] 1 2 2 nan; int64[4] 2 0 3 1");
  CHECK(text(sort(true)) == "float32[4] nan 2 2 1; int64[4] 1 0 3 2");
}

TEST_CASE("an unstable sort may order ties in any way, but must use each index once") {
  const Tensor x = floats({3}, {2, 1, 2});
  const Outputs expected = outputs(call("argsort", {{"self", x}, {"dim", integer(0)}}));
  const auto verdict = [&](const Values& indices) {
    const auto violation = expected.check(std::vector{longs({3}, indices)});
    return violation ? violation->rule : "right";
  };
  CHECK(text(expected.tensors.at(0)) == "int64[3] 1 * *");
  CHECK(verdict({1, 0, 2}) == "right");
  CHECK(verdict({1, 2, 0}) == "right");
  CHECK(verdict({1, 2, 2}) == "an index is repeated");
  CHECK(verdict({1, 0, 3}) == "an index is out of range");
  CHECK(verdict({0, 1, 2}) == "the indices do not put the elements in order");
}

TEST_CASE("a zero-dim tensor sorts along dim 0 alone") {
  CHECK(text(call("sort", {{"self", floats({}, {4})}, {"dim", integer(0)}})) ==
        "float32[] 4; int64[] 0");
  CHECK(rule(call("sort", {{"self", floats({})}, {"dim", integer(1)}})) == "dim is out of range");
}

}  // namespace atenfuzz::reference::testing
