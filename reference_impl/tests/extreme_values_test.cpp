// What is expected near the limits of a dtype, at special values, and right beside an exemption.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <complex>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

/// The text of a call on a vector of float32, and any further arguments.
std::string at_floats(const std::string& name, const Values& self,
                      const std::vector<Named>& others = {}) {
  return text(call_changing(name, {{"self", floats({std::ssize(self)}, self)}}, others));
}

Tensor complex_floats(const Values& parts) {
  return tensor(DType::Complex64, {std::ssize(parts) / 2}, parts);
}

Expectation first_element(const Answer& answer) {
  return outputs(answer).tensors[0].elements.at(0);
}

Answer attend_once(double query, const Values& value, const std::vector<Named>& changes = {}) {
  return call_changing("scaled_dot_product_attention",
                       {{"query", floats({1, 1}, {query})},
                        {"key", floats({2, 1}, {1, 1})},
                        {"value", floats({2, 1}, value)},
                        {"dropout_p", 0.0}},
                       changes);
}

/// Whether the parts are those expected, or the finite ones within the bound of them.
bool allows_by_part(const Expectation& expected, std::complex<double> actual) {
  const auto gap = [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ? 0 : a - b;
  };
  return std::hypot(gap(expected.value.real, actual.real()),
                    gap(expected.value.imag, actual.imag())) <= expected.bound;
}

}  // namespace

TEST_CASE(
    "a pointwise result that its dtype holds is expected, whatever a formula passes through") {
  CHECK(at_floats("sinh", {-89, 90}) == "float32[2] -2.24481e+38 inf");
  CHECK(at_floats("acosh", {1e30}) == "float32[1] 69.7707");
  CHECK(at_floats("fmod", {0x1p127}, {{"other", 0x1p-10}}) == "float32[1] 0");
  CHECK(at_floats("logaddexp", {3e38}, {{"other", floats({1}, {-3e38})}}) == "float32[1] 3e+38");
  CHECK(at_floats("ldexp", {0x1p-120}, {{"other", floats({1}, {130})}}) == "float32[1] 1024");
  CHECK(at_floats("softplus", {100}, {{"beta", 1.0}, {"threshold", 1e3}}) == "float32[1] 100");
  CHECK(at_floats("hardswish", {3e38, -kInfinity}) == "float32[2] 3e+38 0");
  CHECK(at_floats("gelu", {1e30}, {{"approximate", std::string("tanh")}}) == "float32[1] 1e+30");
  CHECK(at_floats("i0", {90}) == "float32[1] 5.13924e+37");
  CHECK(at_floats("soft_margin_loss", {-100},
                  {{"target", floats({1}, {1})}, {"reduction", integer(0)}}) == "float32[1] 100");
  CHECK(text(call("abs", {{"self", complex_floats({3e19, 4e19})}})) == "float32[1] 5e+19");
  CHECK(text(call("gcd", {{"self", tensor(DType::Int8, {}, {-128})},
                          {"other", tensor(DType::Int8, {2}, {124, 0})}})) ==
        "int8[2] 4 signed-overflow");
}

TEST_CASE("a NaN goes through a function that is defined by cases, but not through its slope") {
  CHECK(at_floats("sign", {kNan}) == "float32[1] nan");
  CHECK(at_floats("heaviside", {kNan}, {{"values", floats({1})}}) == "float32[1] nan");
  CHECK(at_floats("softshrink", {kNan}, {{"lambd", 0.5}}) == "float32[1] nan");
  CHECK(at_floats("hardshrink", {kNan}, {{"lambd", 0.5}}) == "float32[1] nan");
  CHECK(at_floats("threshold", {kNan}, {{"threshold", 0.0}, {"value", 7.0}}) == "float32[1] nan");
  CHECK(at_floats("hardswish_backward", {kNan, -3, 3}, {{"grad_output", floats({3}, {1, 1, 1})}}) ==
        "float32[3] nan-order 0 1");
}

TEST_CASE("complex arithmetic on infinities is open only where its sources differ") {
  const Tensor infinite = complex_floats({kInfinity, 1, kInfinity, kInfinity, kNan, kNan});
  const auto with_two = [&](const std::string& name) {
    return text(call(name, {{"self", complex_floats({2, 0})}, {"other", infinite}}));
  };
  CHECK(with_two("div") == "complex64[3] 0:0 complex-non-finite nan:nan");
  CHECK(with_two("add") == "complex64[3] inf:1 inf:inf nan:nan");
  CHECK(text(call("div", {{"self", complex_floats({0, 4e30})},
                          {"other", complex_floats({2e30, 0})}})) == "complex64[1] 0:2");
}

TEST_CASE("complex functions agree with C's at the ends of the range and at infinities") {
  using Double = std::complex<double>;
  const std::vector<std::pair<const char*, Double (*)(const Double&)>> functions = {
      {"sqrt", std::sqrt},   {"exp", std::exp},     {"log", std::log},    {"sin", std::sin},
      {"cos", std::cos},     {"tan", std::tan},     {"sinh", std::sinh},  {"cosh", std::cosh},
      {"tanh", std::tanh},   {"asin", std::asin},   {"acos", std::acos},  {"atan", std::atan},
      {"asinh", std::asinh}, {"acosh", std::acosh}, {"atanh", std::atanh}};
  Values edges{kNan};
  for (const double size : {0.0, 5e-324, 1e-200, 0.75, 50.0, 1e200, 1e308, kInfinity}) {
    edges.insert(edges.end(), {size, -size});
  }
  Values parts;
  for (const double real : edges) {
    for (const double imag : edges) parts.insert(parts.end(), {real, imag});
  }
  const Tensor points = tensor(DType::Complex128, {std::ssize(parts) / 2}, parts);
  for (const auto& [name, function] : functions) {
    const ExpectedTensor expected = only(call(name, {{"self", points}}));
    int specified = 0;
    for (std::size_t i = 0; i < expected.elements.size(); ++i) {
      if (expected.elements[i].kind == Expectation::Kind::Unspecified) continue;
      const Double point(parts[2 * i], parts[(2 * i) + 1]);
      CAPTURE(name, point);
      CHECK(allows_by_part(expected.elements[i], function(point)));
      ++specified;
    }
    CHECK(specified >= 100);
  }
}

TEST_CASE("a sum is open only if some partial sum overflows and the total need not") {
  CHECK(at_floats("sum", {3e38, -2e38}) == "float32[] 1e+38");
  CHECK(at_floats("sum", {3e38, 3e38, -1}) == "float32[] inf");
  CHECK(at_floats("sum", {3e38, 3e38, -3e38}) == "float32[] intermediate-overflow");
}

TEST_CASE("a product that may underflow is bounded") {
  const Expectation product = first_element(call("prod", {{"self", floats({2}, {1e-30, 1e-30})}}));
  CHECK(allows(product, {0}));
  CHECK_FALSE(allows(product, {1e-30}));
}

TEST_CASE("16-bit floats are accumulated in float32, unless the total is kept in the output") {
  const Values ones(300, 1);
  const Expectation product =
      first_element(call("mm", {{"self", tensor(DType::BFloat16, {1, 300}, ones)},
                                {"mat2", tensor(DType::BFloat16, {300, 1}, ones)}}));
  CHECK(allows(product, {300}));
  CHECK_FALSE(allows(product, {256}));

  Sum stepwise(DType::BFloat16, Rounding::AtEachStep);
  for (const double one : ones) stepwise.include(exact(DType::BFloat16, one));
  CHECK(allows(expect(stepwise.result()), {256}));

  const Tensor large = tensor(DType::Float16, {2}, {30720, 40960});
  CHECK(text(call("mean", {{"self", large}})) == "float16[] 35840");
  CHECK(text(call("std", {{"self", large}, {"unbiased", false}})) == "float16[] 5120");
  CHECK(text(call("linalg_vector_norm", {{"self", large}, {"ord", 2.0}})) == "float16[] 51200");
}

TEST_CASE("a normalisation must keep a small spread about a large mean") {
  const Expectation normalized = first_element(call(
      "layer_norm",
      {{"input", floats({2}, {9000, 9001})}, {"normalized_shape", integers({2})}, {"eps", 1e-5}}));
  CHECK(normalized.kind == Expectation::Kind::Bounded);
  CHECK(allows(normalized, {-0.999161}));
  CHECK_FALSE(allows(normalized, {-1.04}));
}

TEST_CASE("a negative running variance has no root") {
  CHECK(text(call("batch_norm", {{"input", floats({1, 1}, {5})},
                                 {"running_mean", floats({1})},
                                 {"running_var", floats({1}, {-2})},
                                 {"momentum", 0.1},
                                 {"eps", 1.0}})) == "float32[1,1] nan");
}

TEST_CASE("attention passes on a NaN that a query sees, and leaves open one that it does not") {
  CHECK(text(attend_once(kNan, {1, 1})) == "float32[1,1] nan");
  CHECK(text(attend_once(1, {1, kNan})) == "float32[1,1] nan");
  CHECK(text(attend_once(1, {1, kNan}, {{"is_causal", true}})) == "float32[1,1] evaluation-order");
  CHECK(text(attend_once(1, {1, 1}, {{"dropout_p", 0.5}})) == "float32[1,1] random-values");
}

TEST_CASE("a call that nothing promises to take may be rejected, but its result must be right") {
  const auto check = [](const Answer& answer, const std::string& expected) {
    CHECK(outputs(answer).may_reject);
    CHECK(text(answer) == expected);
  };
  check(call("hypot", {{"self", longs({1}, {3})}, {"other", longs({1}, {4})}}), "float32[1] 5");
  check(call("l1_loss", {{"self", floats({1}, {1})},
                         {"target", tensor(DType::Float64, {1}, {3})},
                         {"reduction", integer(1)}}),
        "float64[] 2");
  check(call("norm", {{"self", floats({0})}, {"p", kInfinity}}), "float32[] 0");
  check(attend_once(0, {}, {{"value", floats({2, 2, 1}, {1, 3, 5, 7})}}), "float32[2,1,1] 2 6");
}

TEST_CASE("a whole number on a whole edge of a histogram belongs to the bin above it") {
  const ExpectedTensor counts = only(
      call("histc",
           {{"self", floats({1}, {116})}, {"bins", integer(151)}, {"min", 0.0}, {"max", 151.0}}));
  CHECK_FALSE(allows(counts.elements.at(115), {1}));
  CHECK_FALSE(allows(counts.elements.at(116), {0}));
}

TEST_CASE("a pole has a value only if both sides have the same limit") {
  CHECK(at_floats("polygamma", {-1}, {{"n", integer(1)}}) == "float32[1] inf");
  CHECK(at_floats("polygamma", {-1}, {{"n", integer(2)}}) == "float32[1] outside-domain");
}

}  // namespace atenfuzz::reference::testing
