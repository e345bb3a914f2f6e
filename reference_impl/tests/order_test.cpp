// Order statistics, distinct values and searches, and their checks where elements tie.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

std::string_view verdict_on_order(const Answer& answer, const std::vector<Tensor>& actual) {
  const auto violation = outputs(answer).check(actual);
  return violation ? violation->rule : "right";
}

}  // namespace

TEST_CASE("msort agrees with the standard library at every length") {
  std::mt19937 random(1);
  for (std::int64_t length = 0; length < 40; ++length) {
    Values data(length);
    for (double& value : data) value = static_cast<double>(random() % 16);
    const Tensor x = floats({length}, data);
    std::ranges::sort(data);
    CHECK(values(only(call("msort", {{"self", x}}))) == data);
  }
}

TEST_CASE("topk gives the leading elements, in any order unless it is to sort them") {
  const Tensor x = floats({4}, {3, 1, 5, 3});
  const auto topk = [&](std::int64_t k, bool sorted) {
    return call(
        "topk",
        {{"self", x}, {"k", k}, {"dim", integer(0)}, {"largest", true}, {"sorted", sorted}});
  };
  const auto verdict = [&](const Values& values, const Values& indices) {
    return verdict_on_order(topk(2, false), {floats({2}, values), longs({2}, indices)});
  };
  CHECK(text(topk(2, true)) == "float32[2] 5 3; int64[2] 2 *");
  CHECK(rule(topk(5, true)) == "k is out of range");
  CHECK(verdict({3, 5}, {3, 2}) == "right");
  CHECK(verdict({3, 3}, {0, 3}) == "an element that belongs in the result is left out");
  CHECK(verdict({5, 3}, {3, 2}) == "an index does not point at its value");
}

TEST_CASE("a median is the lower middle element, and only nanmedian skips NaNs") {
  const Named x{"self", floats({5}, {4, kNan, 1, 3, 2})};
  const Named dim{"dim", integer(0)};
  CHECK(text(call("median", {x, dim})) == "float32[] nan; int64[] 1");
  CHECK(text(call("nanmedian", {x, dim})) == "float32[] 2; int64[] 4");
  CHECK(text(call("kthvalue", {x, {"k", integer(4)}, dim})) == "float32[] 4; int64[] 0");
  CHECK(text(call("median", {{"self", floats({0})}})) == "float32[] nan");
  CHECK(rule(call("kthvalue", {x, {"k", integer(0)}, dim})) == "k is out of range");
  CHECK(rule(call("median", {{"self", floats({0})}, dim})) ==
        "a reduced dimension is empty, and there is no identity");
}

TEST_CASE("a mode is any of the most frequent values") {
  const Tensor x = longs({5}, {7, 2, 7, 2, 9});
  const Answer answer = call("mode", {{"self", x}, {"dim", integer(0)}});
  CHECK(text(answer) == "int64[] *; int64[] *");
  CHECK(verdict_on_order(answer, {longs({}, {7}), longs({}, {2})}) == "right");
  CHECK(verdict_on_order(answer, {longs({}, {9}), longs({}, {4})}) ==
        "another value is more frequent");
  CHECK(text(call("mode", {{"self", longs({3}, {7, 2, 7})}, {"dim", integer(0)}})) ==
        "int64[] 7; int64[] *");
}

TEST_CASE("a quantile between two elements is interpolated as asked") {
  const Named x{"self", floats({4}, {8, 0, kNan, 4})};
  const auto quantile = [&](const Value& q, const std::string& interpolation) {
    return call("nanquantile", {x, {"q", q}, {"interpolation", interpolation}});
  };
  CHECK(text(quantile(floats({2}, {0.125, 1}), "linear")) == "float32[2] 1 8");
  CHECK(text(quantile(0.125, "lower")) == "float32[] 0");
  CHECK(text(quantile(0.125, "higher")) == "float32[] 4");
  CHECK(text(quantile(0.125, "midpoint")) == "float32[] 2");
  CHECK(text(quantile(floats({2}, {0.25, 0.75}), "nearest")) == "float32[2] 0 8");
  CHECK(text(call("quantile", {x, {"q", 0.5}})) == "float32[] nan");
  CHECK(rule(quantile(1.5, "linear")) == "q is not between 0 and 1");
}

TEST_CASE("unique lists each value or slice once") {
  const auto unique = [](const char* name, const Tensor& x, const Value& sorted,
                         const Value& dim = {}) {
    return text(call(name, {{"self", x},
                            {"dim", dim},
                            {"sorted", sorted},
                            {"return_inverse", true},
                            {"return_counts", true}}));
  };
  const Tensor x = longs({3, 2}, {5, 5, 1, 5, 5, 5});
  CHECK(unique("_unique2", x, true) == "int64[2] 1 5; int64[3,2] 1 1 0 1 1 1; int64[2] 1 5");
  CHECK(unique("unique_dim", x, true, integer(0)) ==
        "int64[2,2] 1 5 5 5; int64[3] 1 0 1; int64[2] 1 2");
  CHECK(unique("unique_consecutive", x, {}) ==
        "int64[3] 5 1 5; int64[3,2] 0 0 1 2 2 2; int64[3] 2 1 3");
  CHECK(outputs(call("_unique", {{"self", x}})).tensors.at(1).is_auxiliary);
}

TEST_CASE("an unsorted unique may list its values in any order that its other outputs follow") {
  const Tensor x = longs({3}, {5, 1, 5});
  const Answer answer =
      call("_unique2", {{"self", x}, {"return_inverse", true}, {"return_counts", true}});
  const auto verdict = [&](const Values& values, const Values& inverse, const Values& counts) {
    return verdict_on_order(answer, {longs({2}, values), longs({3}, inverse), longs({2}, counts)});
  };
  CHECK(verdict({5, 1}, {0, 1, 0}, {2, 1}) == "right");
  CHECK(verdict({5, 5}, {0, 1, 0}, {2, 1}) == "a value of self is left out");
  CHECK(verdict({5, 1}, {1, 0, 1}, {2, 1}) == "an index does not point at its value");
  CHECK(verdict({5, 1}, {0, 1, 0}, {1, 2}) == "a count is not that of its value");
}

TEST_CASE("a search finds the first or the last place that keeps a sequence sorted") {
  const Named sorted{"sorted_sequence", floats({3}, {1, 2, 2})};
  const Named shuffled{"sorted_sequence", floats({3}, {2, 1, 2})};
  const Named x{"self", floats({3}, {2, 0, kNan})};
  CHECK(text(call("searchsorted", {sorted, x})) == "int64[3] 1 0 3");
  CHECK(text(call("searchsorted", {sorted, x, {"right", true}})) == "int64[3] 3 0 3");
  CHECK(text(call("searchsorted", {shuffled, x, {"sorter", longs({3}, {1, 0, 2})}})) ==
        "int64[3] 1 0 3");
  CHECK(text(call("searchsorted", {shuffled, {"self", 1.0}})) == "int64[] unsorted-input");
  CHECK(text(call("bucketize", {{"self", 1.5}, {"boundaries", longs({2}, {1, 2})}})) ==
        "int64[] 1");
  CHECK(rule(call("searchsorted", {sorted, x, {"right", true}, {"side", std::string("left")}})) ==
        "side and right contradict each other");
}

TEST_CASE("isin finds no NaN, and trusts a promise of unique elements") {
  const Named x{"elements", floats({4}, {1, 2, 2, kNan})};
  const Named set{"test_elements", floats({2}, {kNan, 2})};
  CHECK(text(call("isin", {x, set})) == "bool[4] 0 1 1 0");
  CHECK(text(call("isin", {x, set, {"assume_unique", true}, {"invert", true}})) ==
        "bool[4] 1 broken-assumption broken-assumption 1");
}

}  // namespace atenfuzz::reference::testing
