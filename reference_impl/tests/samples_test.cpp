// What is estimated from samples: covariances, slopes, histograms and reductions of segments.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

Answer cov(const Tensor& self, const Value& fweights = {}, const Value& aweights = {}) {
  return call(
      "cov",
      {{"self", self}, {"correction", integer(1)}, {"fweights", fweights}, {"aweights", aweights}});
}

Answer slopes(const Tensor& self, const Value& spacing, std::int64_t edge_order) {
  return call("gradient", {{"self", self}, {"spacing", spacing}, {"edge_order", edge_order}});
}

}  // namespace

TEST_CASE("cov repeats observations by fweights, and corrects for aweights") {
  CHECK(text(cov(floats({2, 3}, {0, 1, 2, 4, 2, 0}))) == "float32[2,2] 1 -2 -2 4");
  CHECK(text(cov(floats({2}, {0, 3}), longs({2}, {2, 1}))) == text(cov(floats({3}, {0, 0, 3}))));
  CHECK(text(cov(floats({2}, {0, 3}), {}, floats({2}, {2, 1}))) == "float32[] 4.5");
  CHECK(text(cov(floats({2, 2}, {0, 2, kInfinity, 1}))) == "float32[2,2] 2 nan nan nan");
  CHECK(rule(cov(floats({2}), longs({2}))) == "the weights add up to zero");
  CHECK(rule(cov(floats({2}), longs({2}, {2, -1}))) == "a weight is negative or NaN");
  CHECK(text(call("corrcoef", {{"self", longs({2, 3}, {0, 1, 2, 0, 2, 1})}})) ==
        "float32[2,2] 1 0.5 0.5 1");
}

TEST_CASE("a large mean does not excuse a covariance that cancels") {
  const Expectation variance = only(cov(floats({2}, {9000, 9001}))).elements[0];
  CHECK(allows(variance, {0.5, 0}));
  CHECK(!allows(variance, {0.51, 0}));
}

TEST_CASE("gradient of second order is exact for a parabola, however it is sampled") {
  CHECK(text(slopes(longs({3}, {0, 4, 16}), 2.0, 2)) == "float32[3] 0 4 8");
  CHECK(text(slopes(longs({3}, {0, 4, 16}), 2.0, 1)) == "float32[3] 2 4 6");
  const Value coordinates = list({floats({4}, {1, 2, 4, 7})});
  CHECK(text(slopes(floats({4}, {1, 4, 16, 49}), coordinates, 2)) == "float32[4] 2 4 8 14");
  CHECK(text(slopes(floats({4}, {1, 4, 16, 49}), coordinates, 1)) == "float32[4] 3 4 8 11");
  CHECK(text(slopes(tensor(DType::Int8, {2}, {-100, 100}), {}, 1)) == "float32[2] 200 200");
  CHECK(rule(slopes(floats({2}), {}, 2)) == "a dimension has too few samples");
}

TEST_CASE("a histogram's bins hold their lower edge, and the last its upper edge too") {
  const Tensor x = floats({5}, {0, 1, 1, 2, 9});
  CHECK(text(call("histogram", {{"self", x}, {"bins", integer(2)}, {"range", list({0.0, 2.0})}})) ==
        "float32[2] 1 3; float32[3] 0 1 2");
  CHECK(text(call("histogram", {{"self", x},
                                {"bins", floats({3}, {0, 1, 3})},
                                {"weight", floats({5}, {4, 1, 1, 2, 7})},
                                {"density", true}})) == "float32[2] 0.5 0.25; float32[3] 0 1 3");
  CHECK(rule(call("histogram", {{"self", floats({1}, {kNan})}, {"bins", integer(2)}})) ==
        "the range is not finite");
  CHECK(text(call("histogramdd",
                  {{"self", floats({3, 2}, {0, 5, 2, 5, 2, 5})}, {"bins", integers({2, 1})}})) ==
        "float32[2,1] 1 2; float32[3] 0 1 2; float32[2] 4.5 5.5");
}

TEST_CASE("a point within rounding of a computed edge may fall on either side") {
  const Answer answer =
      call("histogram",
           {{"self", floats({1}, {1.0 / 3})}, {"bins", integer(3)}, {"range", list({0.0, 1.0})}});
  const std::vector<Expectation> counts = outputs(answer).tensors[0].elements;
  CHECK((allows(counts[0], {0, 0}) && allows(counts[0], {1, 0})));
  CHECK(!allows(counts[2], {1, 0}));
}

TEST_CASE("an empty segment gives the identity of its reduction") {
  const auto reduced = [](const std::string& reduce, const Tensor& lengths) {
    return call("segment_reduce", {{"data", floats({3}, {2, 3, 7})},
                                   {"reduce", reduce},
                                   {"lengths", lengths},
                                   {"axis", integer(0)}});
  };
  const Tensor lengths = longs({3}, {2, 0, 1});
  CHECK(text(reduced("sum", lengths)) == "float32[3] 5 0 7");
  CHECK(text(reduced("prod", lengths)) == "float32[3] 6 1 7");
  CHECK(text(reduced("mean", lengths)) == "float32[3] 2.5 nan 7");
  CHECK(text(reduced("max", lengths)) == "float32[3] 3 -inf 7");
  CHECK(rule(reduced("sum", longs({1}, {2}))) == "the lengths do not add up to that of the axis");
}

TEST_CASE("powsum is a norm before its root") {
  CHECK(text(call("linalg__powsum", {{"self", floats({2}, {1, -2})}, {"ord", 3.0}})) ==
        "float32[] 9");
}

}  // namespace atenfuzz::reference::testing
