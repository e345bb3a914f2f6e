// Error bounds hold for real float32 arithmetic, and are tight enough to catch a wrong result.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <complex>
#include <functional>
#include <numeric>
#include <random>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

/// Seeded floats of both signs, over many orders of magnitude.
Values random_floats(std::size_t count, unsigned seed, int largest_exponent) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> fraction(-1, 1);
  std::uniform_int_distribution exponent(-largest_exponent, largest_exponent);
  Values all(count);
  for (double& value : all) {
    const float significand = fraction(random);
    value = std::ldexp(significand, exponent(random));
  }
  return all;
}

/// How many elements refuse what `actual` computes for their position.
int count_refused(const ExpectedTensor& expected,
                  const std::function<Complex(std::size_t)>& actual) {
  int refused = 0;
  for (std::size_t i = 0; i < expected.elements.size(); ++i) {
    if (!allows(expected.elements[i], actual(i))) ++refused;
  }
  return refused;
}

}  // namespace

TEST_CASE("a scaled sum may round its scalar, and may be fused, over the whole range") {
  const Values x = random_floats(5000, 1, 127);
  const Values y = random_floats(5000, 2, 127);
  const ExpectedTensor sum = only(
      call("add", {{"self", floats({5000}, x)}, {"other", floats({5000}, y)}, {"alpha", 3.3}}));
  CHECK(count_refused(sum, [&](std::size_t i) {
          return Complex{static_cast<float>(x[i]) + (3.3F * static_cast<float>(y[i]))};
        }) == 0);
  CHECK(count_refused(sum, [&](std::size_t i) {
          return Complex{static_cast<float>(std::fma(3.3, y[i], x[i]))};
        }) == 0);
}

TEST_CASE("a float16 kernel may take its scalar as a float16 or as a float") {
  const Expectation product =
      only(call("mul", {{"self", tensor(DType::Float16, {}, {1024})}, {"other", 1e-7}}))
          .elements.at(0);
  CHECK(allows(product, {1024 * 0x1p-23}));
  CHECK(allows(product, {1024 * 1e-7}));
  CHECK_FALSE(allows(product, {0}));
}

TEST_CASE("the bound of a sum holds in any order, and refuses a missing term") {
  Values terms = random_floats(100, 3, 3);
  const Expectation sum = only(call("sum", {{"self", floats({100}, terms)}})).elements.at(0);
  const auto add = [](float total, double term) { return total + static_cast<float>(term); };
  CHECK(allows(sum, {std::accumulate(terms.begin(), terms.end(), 0.0F, add)}));
  std::ranges::sort(terms);
  CHECK(allows(sum, {std::accumulate(terms.begin(), terms.end(), 0.0F, add)}));
  CHECK_FALSE(allows(sum, {std::accumulate(terms.begin() + 1, terms.end(), 0.0F, add)}));
}

TEST_CASE("the bound of an inner product follows its terms, not its result") {
  const Expectation dot =
      only(call("dot", {{"self", floats({3}, {1e8, 1, -1e8})}, {"tensor", floats({3}, {1, 1, 1})}}))
          .elements.at(0);
  CHECK(allows(dot, {0}));
  CHECK(allows(dot, {1}));
  CHECK_FALSE(allows(dot, {1000}));
}

TEST_CASE("the standard library's real and complex functions are within their bounds") {
  using Single = std::complex<float>;
  struct Function {
    const char* name;
    float (*real)(float);
    Single (*complex)(const Single&);
  };
  const std::vector<Function> functions = {
      {"sqrt", std::sqrt, std::sqrt},    {"exp", std::exp, std::exp},
      {"log", std::log, std::log},       {"log10", std::log10, std::log10},
      {"sin", std::sin, std::sin},       {"cos", std::cos, std::cos},
      {"tan", std::tan, std::tan},       {"sinh", std::sinh, std::sinh},
      {"cosh", std::cosh, std::cosh},    {"tanh", std::tanh, std::tanh},
      {"asin", std::asin, std::asin},    {"acos", std::acos, std::acos},
      {"atan", std::atan, std::atan},    {"asinh", std::asinh, std::asinh},
      {"acosh", std::acosh, std::acosh}, {"atanh", std::atanh, std::atanh}};
  const Values x = random_floats(2000, 4, 8);
  for (const Function& function : functions) {
    CAPTURE(function.name);
    const ExpectedTensor real = only(call(function.name, {{"self", floats({2000}, x)}}));
    CHECK(count_refused(real, [&](std::size_t i) { return Complex{function.real(x[i])}; }) == 0);

    const ExpectedTensor complex =
        only(call(function.name, {{"self", tensor(DType::Complex64, {1000}, x)}}));
    const auto scaled_by = [&](double factor) {
      return [&, factor](std::size_t i) {
        const Single result = function.complex(Single(x[2 * i], x[(2 * i) + 1]));
        return Complex{factor * result.real(), factor * result.imag()};
      };
    };
    CHECK(count_refused(complex, scaled_by(1)) == 0);
    // The rest are where exp, sinh and cosh come near to overflowing.
    CHECK(count_refused(complex, scaled_by(1.001)) > 850);
  }
}

}  // namespace atenfuzz::reference::testing
