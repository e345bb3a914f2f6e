// Variances, norms, scans, differences, integrals, comparisons and histograms.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("a variance divides by the count less the correction, but never by less than zero") {
  const Named x{"self", floats({4}, {1, 2, 3, 6})};
  CHECK(text(call("var", {x, {"unbiased", false}})) == "float32[] 3.5");
  CHECK(text(call("var", {x, {"correction", 0.5}})) == "float32[] 4");
  CHECK(text(call("var", {x, {"correction", integer(9)}})) == "float32[] inf");
  CHECK(text(call("std_mean", {x, {"correction", 0.5}})) == "float32[] 2; float32[] 3");
  CHECK(text(call("var", {{"self", floats({}, {7})}})) == "float32[] nan");
  CHECK(text(call("var", {{"self", tensor(DType::Complex64, {2}, {3, 4, -3, -4})}})) ==
        "float32[] 50");
  CHECK(rule(call("std", {{"self", longs({2})}})) == "self is not floating or complex");
}

TEST_CASE("a variance's bound does not allow the cancellation of the one-pass formula") {
  const auto variance = only(call("var", {{"self", floats({3}, {10000, 10001, 10002})}}));
  CHECK(allows(variance.elements.at(0), {1.001, 0}));
  CHECK_FALSE(allows(variance.elements.at(0), {0, 0}));
}

TEST_CASE("a vector norm has a formula for each order") {
  const auto norm = [](const Tensor& x, double ord) {
    return call("linalg_vector_norm", {{"self", x}, {"ord", ord}});
  };
  const Tensor x = floats({3}, {3, -4, 0});
  CHECK(text(norm(x, 2)) == "float32[] 5");
  CHECK(text(norm(x, 1)) == "float32[] 7");
  CHECK(text(norm(x, 0)) == "float32[] 2");
  CHECK(text(norm(x, -1)) == "float32[] 0");
  CHECK(text(norm(x, kInfinity)) == "float32[] 4");
  CHECK(text(norm(x, -kInfinity)) == "float32[] 0");
  CHECK(text(norm(floats({0}), 2)) == "float32[] 0");
  CHECK(text(norm(floats({2}, {1e30, 1e30}), 2)) == "float32[] intermediate-overflow");
  CHECK(rule(norm(floats({0}), kInfinity)) ==
        "a reduced dimension is empty, and there is no identity");
}

TEST_CASE("dist, renorm and _foreach_norm follow from the norm") {
  const Tensor x = floats({2, 2}, {3, 4, 0, 1});
  CHECK(text(call("dist", {{"self", x}, {"other", floats({2}, {0, 1})}, {"p", 0.0}})) ==
        "float32[] 2");
  CHECK(text(call("renorm", {{"self", x}, {"p", 2.0}, {"dim", integer(0)}, {"maxnorm", 2.5}})) ==
        "float32[2,2] 1.5 2 0 1");
  CHECK(text(call("_foreach_norm", {{"self", list({x, floats({0})})}, {"ord", 1.0}})) ==
        "float32[] 8; float32[] 0");
}

TEST_CASE("logsumexp does not overflow, and of nothing is minus infinity") {
  const auto along = [](const char* name, const Tensor& x) {
    return text(call(name, {{"self", x}, {"dim", integer(0)}}));
  };
  CHECK(along("logsumexp", floats({2}, {1000, 1000})) == "float32[] 1000.69");
  CHECK(along("logsumexp", longs({0})) == "float32[] -inf");
  CHECK(along("logcumsumexp", floats({4}, {-kInfinity, 0, 0, kInfinity})) ==
        "float32[4] -inf 0 0.693147 inf");
}

TEST_CASE("a running extreme may point at any tie so far, and at nothing later") {
  const Tensor x = floats({4}, {2, 1, 2, kNan});
  const Answer answer = call("cummax", {{"self", x}, {"dim", integer(0)}});
  const auto verdict = [&](const Values& indices) {
    const auto violation =
        outputs(answer).check(std::vector{floats({4}, {2, 2, 2, kNan}), longs({4}, indices)});
    return violation ? violation->rule : "right";
  };
  CHECK(text(answer) == "float32[4] 2 2 2 nan; int64[4] 0 0 * 3");
  CHECK(verdict({0, 0, 2, 3}) == "right");
  CHECK(verdict({0, 0, 1, 3}) == "an index does not point at its value");
  CHECK(verdict({2, 0, 0, 3}) == "an index is past its own position");
  CHECK(verdict({0, 0, 4, 3}) == "an index is out of range");
}

TEST_CASE("nanmean, trace and sum_to_size sum some of the elements") {
  const Named x{"self", longs({2, 3}, {1, 2, 3, 4, 5, 6})};
  CHECK(text(call("nanmean", {{"self", floats({3}, {1, kNan, 2})}})) == "float32[] 1.5");
  CHECK(text(call("trace", {x})) == "int64[] 6");
  CHECK(text(call("sum_to_size", {x, {"size", integers({2, 1})}})) == "int64[2,1] 6 15");
  CHECK(text(call("sum_to_size", {x, {"size", integers({3})}})) == "int64[3] 5 7 9");
  CHECK(rule(call("sum_to_size", {x, {"size", integers({2})}})) ==
        "size does not broadcast to self");
}

TEST_CASE("diff joins its parts, and shortens the dimension by one each time") {
  const auto diff = [](const Tensor& x, std::int64_t n, const Value& prepend = {}) {
    return text(call("diff", {{"self", x}, {"n", n}, {"dim", integer(0)}, {"prepend", prepend}}));
  };
  const Tensor squares = longs({4}, {1, 4, 9, 16});
  CHECK(diff(squares, 2) == "int64[2] 2 2");
  CHECK(diff(squares, INT64_MAX) == "int64[0]");
  CHECK(diff(squares, 1, floats({1}, {0.5})) == "float32[4] 0.5 3 5 7");
  CHECK(diff(tensor(DType::Bool, {3}, {1, 1, 0}), 1) == "bool[2] 0 1");
}

TEST_CASE("the trapezoidal rule is exact for a straight line") {
  const Named y{"y", longs({3}, {0, 2, 6})};
  const Named x{"x", longs({3}, {0, 1, 3})};
  const Named dim{"dim", integer(0)};
  CHECK(text(call("trapezoid", {y, x, dim})) == "float32[] 9");
  CHECK(text(call("cumulative_trapezoid", {y, x, dim})) == "float32[2] 1 9");
  CHECK(text(call("trapz", {y, {"dx", 0.5}, dim})) == "float32[] 2.5");
  CHECK(rule(call("trapezoid", {y, {"x", longs({2})}, dim})) ==
        "x does not have one point for each sample");
}

TEST_CASE("equal compares shapes and values, but not dtypes") {
  const auto equal = [](const Tensor& a, const Tensor& b) {
    return text(call("equal", {{"self", a}, {"other", b}}));
  };
  CHECK(equal(floats({1}, {2}), longs({1}, {2})) == "bool[] 1");
  CHECK(equal(floats({1}), floats({})) == "bool[] 0");
  CHECK(equal(floats({}, {kNan}), floats({}, {kNan})) == "bool[] 0");
  CHECK(equal(floats({}, {0x1p24}), longs({}, {0x1p24 + 1})) == "bool[] operand-precision");
}

TEST_CASE("allclose is open only where a distance is within rounding of the tolerance") {
  const auto close = [](double x, double y) {
    return text(call(
        "allclose",
        {{"self", floats({}, {x})}, {"other", floats({1}, {y})}, {"rtol", 0.5}, {"atol", 1.0}}));
  };
  CHECK(close(6, 4) == "bool[] 1");
  CHECK(close(7, 4) == "bool[] at-a-jump");
  CHECK(close(8, 4) == "bool[] 0");
  CHECK(close(0, kInfinity) == "bool[] 0");
}

TEST_CASE("bincount has a bin for each number up to the greatest") {
  const Named x{"self", longs({3}, {2, 0, 2})};
  CHECK(text(call("bincount", {x, {"minlength", integer(4)}})) == "int64[4] 1 0 2 0");
  CHECK(
      text(call("bincount", {x, {"weights", longs({3}, {1, 2, 3})}, {"minlength", integer(0)}})) ==
      "float64[3] 2 0 4");
  CHECK(rule(call("bincount", {{"self", longs({1}, {-1})}, {"minlength", integer(0)}})) ==
        "an element is negative");
}

TEST_CASE("histc counts both ends, and an element on a fractional edge on either side") {
  const auto histc = [](const Values& x, double max) {
    return only(call(
        "histc",
        {{"self", floats({std::ssize(x)}, x)}, {"bins", integer(2)}, {"min", 0.0}, {"max", max}}));
  };
  CHECK(text(histc({0, 3, 4, 5, kNan}, 4)) == "float32[2] 1 2");
  CHECK(text(histc({1, 2, 9}, 0)) == "float32[2] 2 1");
  const Expectation on_edge = histc({1.5}, 3).elements.at(0);
  CHECK((allows(on_edge, {0, 0}) && allows(on_edge, {1, 0}) && !allows(on_edge, {2, 0})));
}

}  // namespace atenfuzz::reference::testing
