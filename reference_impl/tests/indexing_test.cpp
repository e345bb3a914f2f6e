// The values and rejections of gather, scatter, index_select and nonzero.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

std::vector<Named> indexed(const Tensor& self, std::int64_t dim, const Tensor& index,
                           const std::vector<Named>& more = {}) {
  std::vector<Named> arguments = {{"self", self}, {"dim", dim}, {"index", index}};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

}  // namespace

TEST_CASE("gather reads along dim, at an index that is in range") {
  const Tensor x = longs({2, 2}, {1, 2, 3, 4});
  CHECK(text(call("gather", indexed(x, 1, longs({2, 2}, {0, 0, 1, 0})))) == "int64[2,2] 1 1 4 3");
  CHECK(rule(call("gather", indexed(x, 1, longs({1, 1}, {-1})))) == "an index is out of range");
  CHECK(rule(call("gather", indexed(x, 1, longs({3, 1})))) == "the index is larger than self");
  CHECK(rule(call("gather", indexed(x, 0, longs({1})))) == "the index and self differ in rank");
}

TEST_CASE("gather takes an int32 index only in later releases") {
  const auto arguments = indexed(longs({1}, {5}), 0, tensor(DType::Int32, {1}));
  CHECK(text(call("gather", arguments)) == "int64[1] 5");
  CHECK(rule(call("gather", arguments, {2, 1, 0})) == "the index does not have an index dtype");
}

TEST_CASE("an empty index is valid whatever its dtype and shape, in every release") {
  const Tensor x = longs({2}, {1, 2});
  const Tensor index = floats({7, 0});
  for (const Release release : {Release{1, 9, 0}, kLatest}) {
    CHECK(text(call("gather", indexed(x, 0, index), release)) == "int64[7,0]");
    for (const char* name : {"scatter", "scatter_add"}) {
      const Answer answer = call(name, indexed(x, 0, index, {{"src", x}}), release);
      CHECK(text(answer) == "int64[2] 1 2");
      CHECK_FALSE(outputs(answer).may_reject);
    }
  }
}

TEST_CASE("scatter writes only where the index reaches") {
  const Tensor x = longs({2, 2}, {1, 2, 3, 4});
  const Tensor index = longs({1, 2}, {1, 1});
  const Named src{"src", longs({1, 2}, {10, 20})};
  CHECK(text(call("scatter", indexed(x, 0, index, {src}))) == "int64[2,2] 1 2 10 20");
  CHECK(text(call("scatter", indexed(x, 1, index, {{"value", 9.5}}))) == "int64[2,2] 1 9 3 4");
  CHECK(text(call("scatter_add", indexed(x, 1, index, {src}))) == "int64[2,2] 1 32 3 4");
  CHECK(text(call("scatter", indexed(x, 1, index, {src, {"reduce", std::string("multiply")}}))) ==
        "int64[2,2] 1 400 3 4");
  CHECK(rule(call("scatter", indexed(x, 0, index, {{"src", longs({1, 1})}}))) ==
        "the index is larger than src");
  CHECK(rule(call("scatter", indexed(x, 0, index, {{"src", floats({1, 2})}}))) ==
        "self and src differ in dtype");
}

TEST_CASE("any one of the values scattered to an element may win, and nothing else") {
  const auto arguments = indexed(longs({2}), 0, longs({2}, {1, 1}), {{"src", longs({2}, {5, 6})}});
  const Outputs expected = outputs(call("scatter", arguments));
  CHECK(text(expected.tensors.at(0)) == "int64[2] 0 *");
  CHECK_FALSE(expected.check(std::vector{longs({2}, {0, 5})}));
  CHECK_FALSE(expected.check(std::vector{longs({2}, {0, 6})}));
  CHECK(expected.check(std::vector{longs({2}, {0, 11})}));
  CHECK(expected.check(std::vector{longs({2}, {0, 0})}));
}

TEST_CASE("index_select takes whole slices") {
  const Tensor x = longs({2, 2}, {1, 2, 3, 4});
  CHECK(text(call("index_select", indexed(x, 1, longs({3}, {1, 1, 0})))) ==
        "int64[2,3] 2 2 1 4 4 3");
  CHECK(text(call("index_select", indexed(x, 0, longs({0})))) == "int64[0,2]");
  CHECK(text(call("index_select", indexed(longs({}, {8}), 0, longs({1})))) == "int64[] 8");
  CHECK(rule(call("index_select", indexed(x, 0, longs({1}, {2})))) == "an index is out of range");
  CHECK(rule(call("index_select", indexed(x, 0, longs({1, 1})))) == "the index is not a vector");
}

TEST_CASE("nonzero has a row for each element that is not zero") {
  CHECK(text(call("nonzero", {{"self", floats({2, 2}, {0, kNan, 3, -0.0})}})) ==
        "int64[2,2] 0 1 1 0");
  CHECK(text(call("nonzero", {{"self", floats({}, {1})}})) == "int64[1,0]");
  CHECK(text(call("nonzero", {{"self", floats({0, 4})}})) == "int64[0,2]");
}

}  // namespace atenfuzz::reference::testing
