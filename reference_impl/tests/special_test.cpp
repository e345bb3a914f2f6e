// The edges of the scalar functions, and the exact ones. accuracy_test.cpp has the rest.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {
namespace {

std::string at_points(const std::string& name, const Values& points,
                      std::vector<Named> others = {}) {
  others.push_back({"self", floats({std::ssize(points)}, points)});
  return text(call(name, others));
}

}  // namespace

TEST_CASE("a special function has the documented values at the edges of its domain") {
  CHECK(at_points("lgamma", {0, -1, kInfinity}) == "float32[3] inf inf inf");
  CHECK(at_points("digamma", {0, -1, kNan}) == "float32[3] -inf outside-domain nan");
  CHECK(at_points("erfinv", {-1, 1, 2}) == "float32[3] -inf inf nan");
  CHECK(at_points("special_ndtri", {0, 1, -1}) == "float32[3] -inf inf nan");
  CHECK(at_points("special_entr", {-1, 0, 1}) == "float32[3] -inf 0 0");
  CHECK(at_points("logit", {0, 1, 2}) == "float32[3] -inf inf nan");
  CHECK(at_points("logit", {0, 2}, {{"eps", 0.25}}) == "float32[2] -1.09861 1.09861");
  CHECK(at_points("igamma", {0, 0, 1, -1}, {{"other", floats({4}, {0, 1, 0, 1})}}) ==
        "float32[4] nan 1 0 nan");
  CHECK(at_points("logaddexp", {-kInfinity, 2}, {{"other", floats({}, {-kInfinity})}}) ==
        "float32[2] -inf 2");
  CHECK(rule(call("polygamma", {{"n", integer(-1)}, {"self", floats({})}})) ==
        "the order is negative");
}

TEST_CASE("each family of polynomials has its own recurrence") {
  const auto at_three = [](const std::string& family) {
    return text(call("special_" + family, {{"x", floats({}, {3})}, {"n", longs({3}, {0, 1, 2})}}));
  };
  CHECK(at_three("shifted_chebyshev_polynomial_t") == "float32[3] 1 5 49");
  CHECK(at_three("shifted_chebyshev_polynomial_u") == "float32[3] 1 10 99");
  CHECK(at_three("shifted_chebyshev_polynomial_v") == "float32[3] 1 9 89");
  CHECK(at_three("shifted_chebyshev_polynomial_w") == "float32[3] 1 11 109");
  CHECK(at_three("hermite_polynomial_he") == "float32[3] 1 3 8");
  CHECK(at_three("laguerre_polynomial_l") == "float32[3] 1 -2 -0.5");
  CHECK(at_three("legendre_polynomial_p") == "float32[3] 1 3 13");
}

TEST_CASE("nextafter takes one step, which halves below a power of two") {
  const Tensor from = tensor(DType::Float16, {5}, {1, 1, 0, 65504, kInfinity});
  const Tensor toward = tensor(DType::Float16, {5}, {2, 0, -1, kInfinity, 0});
  CHECK(values(only(call("nextafter", {{"self", from}, {"other", toward}}))) ==
        Values{1 + 0x1p-10, 1 - 0x1p-11, -0x1p-24, kInfinity, 65504});
}

TEST_CASE("floats are split, scaled, rounded and replaced") {
  CHECK(at_points("frexp", {12, 0}) == "float32[2] 0.75 0; int32[2] 4 0");
  CHECK(at_points("ldexp", {0.75}, {{"other", longs({1}, {4})}}) == "float32[1] 12");
  CHECK(at_points("round", {1.26, -0.04}, {{"decimals", integer(1)}}) == "float32[2] 1.3 0");
  CHECK(at_points("round", {1260}, {{"decimals", integer(-2)}}) == "float32[1] 1300");
  CHECK(at_points("nan_to_num", {kNan, kInfinity, -kInfinity}, {{"posinf", 7.0}}) ==
        "float32[3] 0 7 -3.40282e+38");
  CHECK(at_points("heaviside", {-1, 0, 2}, {{"values", floats({}, {0.5})}}) ==
        "float32[3] 0 0.5 1");
  CHECK(at_points("float_power", {2}, {{"exponent", integer(-1)}}) == "float64[1] 0.5");
}

TEST_CASE("isclose measures its tolerance from other") {
  CHECK(
      at_points("isclose", {6, 10, kNan, kInfinity},
                {{"other", floats({4}, {10, 6, kNan, kInfinity})}, {"rtol", 0.5}, {"atol", 0.0}}) ==
      "bool[4] 1 0 0 1");
}

TEST_CASE("gcd and lcm are never negative") {
  const std::vector<Named> pairs = {{"self", longs({3}, {-12, 0, 0})},
                                    {"other", longs({3}, {18, -5, 0})}};
  CHECK(text(call("gcd", pairs)) == "int64[3] 6 5 0");
  CHECK(text(call("lcm", pairs)) == "int64[3] 36 0 0");
}

TEST_CASE("complex numbers are put together and taken apart") {
  const Named z = {"self", tensor(DType::Complex64, {}, {3, 4})};
  CHECK(text(call("conj", {z})) == "complex64[] 3:-4");
  CHECK(text(call("sgn", {z})) == "complex64[] 0.6:0.8");
  CHECK(text(call("angle", {z})) == "float32[] 0.927295");
  CHECK(text(call("imag", {z})) == "float32[] 4");
  CHECK(text(call("complex", {{"real", floats({}, {1})}, {"imag", floats({}, {2})}})) ==
        "complex64[] 1:2");
  CHECK(text(call("polar", {{"abs", floats({}, {2})}, {"angle", floats({}, {1})}})) ==
        "complex64[] 1.0806:1.68294");
  CHECK(rule(call("imag", {{"self", floats({})}})) == "self is not complex");
}

}  // namespace atenfuzz::reference::testing
