// Every real function against its definition in MPFR. The reference's own error must leave half of
// each bound to the implementation under test, and the bound must still refuse a wrong result.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/tests/precise.hpp"
#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing::accuracy {
namespace {

using Real = const Precise&;

#define ATENFUZZ_FROM_MPFR(name) \
  Precise name(Real x) { return Precise::of(mpfr_##name, x); }
ATENFUZZ_FROM_MPFR(exp)
ATENFUZZ_FROM_MPFR(log)
ATENFUZZ_FROM_MPFR(log1p)
ATENFUZZ_FROM_MPFR(sqrt)
ATENFUZZ_FROM_MPFR(sin)
ATENFUZZ_FROM_MPFR(cos)
ATENFUZZ_FROM_MPFR(acos)
ATENFUZZ_FROM_MPFR(tanh)
ATENFUZZ_FROM_MPFR(erf)
ATENFUZZ_FROM_MPFR(erfc)
ATENFUZZ_FROM_MPFR(gamma)
ATENFUZZ_FROM_MPFR(digamma)
#undef ATENFUZZ_FROM_MPFR

Precise pi() { return Precise::of(mpfr_const_pi); }
Precise magnitude(Real x) { return x < 0 ? -x : x; }
Precise sigmoid(Real x) { return 1 / (1 + exp(-x)); }
Precise softplus(Real x) { return log1p(exp(x)); }
Precise normal_cdf(Real x) { return erfc(-x / sqrt(2)) / 2; }
Precise mish(Real x) { return x * tanh(softplus(x)); }
Precise gelu(Real x) { return x * normal_cdf(x); }
Precise gelu_tanh(Real x) {
  return x * (1 + tanh(sqrt(2 / pi()) * (x + (0.044715 * x * x * x)))) / 2;
}

using Function = std::function<Precise(Real)>;

Function from(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) {
  return [function](Real x) { return Precise::of(function, x); };
}

Function derivative(const Function& f) {
  return [f](Real x) { return (f(x + 0x1p-70) - f(x - 0x1p-70)) * 0x1p69; };
}

/// By bisection, for a function that rises.
Function inverse(const Function& f) {
  return [f](Real y) {
    Precise x = 0;
    for (int exponent = 2; exponent > -80; --exponent)
      x = x + std::ldexp(f(x) < y ? 1 : -1, exponent);
    return x;
  };
}

/// The power series of I, with `weight(k)` on its terms.
Precise bessel_series(int order, Real x, const Function& weight = [](Real) { return 1; }) {
  Precise sum = 0;
  Precise term = order == 0 ? 1 : x / 2;
  for (int k = 0; k < 160; ++k) {
    sum = sum + (term * weight(k));
    term = term * x * x / (4 * (k + 1) * (k + 1 + order));
  }
  return sum;
}

Precise bessel_k0(Real x) {
  Precise psi = -Precise::of(mpfr_const_euler);
  const auto next_digamma = [&psi](Real k) { return psi = 0 < k ? psi + (1 / k) : psi; };
  return bessel_series(0, x, next_digamma) - (log(x / 2) * bessel_series(0, x));
}

/// From the Wronskian.
Precise bessel_k1(Real x) {
  return ((1 / x) - (bessel_series(1, x) * bessel_k0(x))) / bessel_series(0, x);
}

struct Row {
  std::string name;
  Function truth;
  double lowest = -40;
  double highest = 40;
  std::vector<Named> others = {};  // a double stands for a tensor of it, unless it is an option
  std::string variable = "self";
};

/// Seeded points. Every other one is drawn toward zero, or toward the lowest, by up to 2^-16.
Values points_of(const Row& row, DType dtype) {
  std::mt19937 random(1);
  std::uniform_real_distribution uniform(row.lowest, row.highest);
  const double anchor = std::max(row.lowest, 0.0);
  Values points(dtype == DType::Float64 ? 64 : 12);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const int shift = i % 2 == 0 ? 0 : static_cast<int>(random() % 17);
    points[i] = nearest(dtype, anchor + std::ldexp(uniform(random) - anchor, -shift));
  }
  return points;
}

ExpectedTensor evaluate(const Row& row, DType dtype, const Values& points) {
  const Shape shape = {std::ssize(points)};
  std::vector<Named> arguments = {{row.variable, tensor(dtype, shape, points)}};
  for (const auto& [name, value] : row.others) {
    const bool is_operand =
        value.is<double>() && (name == "self" || name == "other" || name == "grad_output");
    arguments.push_back({name, is_operand
                                   ? tensor(dtype, shape, Values(points.size(), value.as<double>()))
                                   : value});
  }
  return only(call(row.name, arguments));
}

void check_rows(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    for (const DType dtype : {DType::Float16, DType::BFloat16, DType::Float32, DType::Float64}) {
      const Values points = points_of(row, dtype);
      const ExpectedTensor expected = evaluate(row, dtype, points);
      std::size_t tight = 0;
      for (std::size_t i = 0; i < points.size(); ++i) {
        const Expectation& element = expected.elements[i];
        if (element.kind == Expectation::Kind::Unspecified || !std::isfinite(element.value.real))
          continue;
        const Precise truth = row.truth(points[i]);
        const double error = magnitude(truth - element.value.real).rounded();
        CAPTURE(row.name, name(dtype), points[i], element.value.real, truth.rounded());
        CHECK(error <= element.bound / 2);
        tight += element.bound <= 1e-3 * std::fabs(element.value.real) + 1e-4 ? 1 : 0;
      }
      CAPTURE(row.name, name(dtype));
      if (item_size(dtype) > 2) CHECK(tight >= points.size() / 2);
    }
  }
}

}  // namespace

TEST_CASE("the elementary functions are within their bounds of MPFR's") {
  check_rows({
      {"sqrt", sqrt, 0},
      {"rsqrt", from(mpfr_rec_sqrt), 0},
      {"reciprocal", [](Real x) { return 1 / x; }},
      {"exp", exp},
      {"exp2", from(mpfr_exp2)},
      {"expm1", from(mpfr_expm1)},
      {"log", log, 0},
      {"log2", from(mpfr_log2), 0},
      {"log10", from(mpfr_log10), 0},
      {"log1p", log1p, -1},
      {"sin", sin},
      {"cos", cos},
      {"tan", from(mpfr_tan)},
      {"sinh", from(mpfr_sinh)},
      {"cosh", from(mpfr_cosh)},
      {"tanh", tanh},
      {"asin", from(mpfr_asin), -1, 1},
      {"acos", acos, -1, 1},
      {"atan", from(mpfr_atan)},
      {"asinh", from(mpfr_asinh)},
      {"acosh", from(mpfr_acosh), 1},
      {"atanh", from(mpfr_atanh), -1, 1},
      {"deg2rad", [](Real x) { return x * pi() / 180; }},
      {"rad2deg", [](Real x) { return x * 180 / pi(); }},
      {"sinc", [](Real x) { return sin(pi() * x) / (pi() * x); }},
      {"logit", [](Real x) { return log(x / (1 - x)); }, 0, 1},
      {"special_entr", [](Real x) { return -x * log(x); }, 0},
      {"atan2", [](Real x) { return Precise::of(mpfr_atan2, x, -3); }, -40, 40, {{"other", -3.0}}},
      {"hypot", [](Real x) { return sqrt((x * x) + 9); }, -40, 40, {{"other", 3.0}}},
      {"pow", [](Real x) { return x * x * sqrt(x); }, 0, 40, {{"exponent", 2.5}}},
      {"xlogy", [](Real x) { return x * log(3); }, -40, 40, {{"other", 3.0}}},
      {"special_xlog1py", [](Real x) { return x * log(4); }, -40, 40, {{"other", 3.0}}},
      {"logaddexp", [](Real x) { return log(exp(x) + exp(-1)); }, -40, 40, {{"other", -1.0}}},
      {"logaddexp2",
       [](Real x) { return log(exp(x * log(2)) + 0.5) / log(2); },
       -40,
       40,
       {{"other", -1.0}}},
  });
}

TEST_CASE("the special functions are within their bounds of MPFR's") {
  const auto log_gamma = [](Real x) { return log(magnitude(gamma(x))); };
  const auto upper_gamma = [](double a) {
    return [a](Real x) { return Precise::of(mpfr_gamma_inc, a, x) / gamma(a); };
  };
  const auto scaled_i = [](int order) {
    return [order](Real x) { return bessel_series(order, x) * exp(-magnitude(x)); };
  };
  const auto hermite = [](Real x) { return x * ((((32 * x * x) - 160) * x * x) + 120); };
  const std::vector<Named> quintic = {{"n", integer(5)}};
  check_rows({
      {"erf", erf, -6, 6},
      {"erfc", erfc, -6, 20},
      {"erfinv", inverse(erf), -1, 1},
      {"special_erfcx", [](Real x) { return exp(x * x) * erfc(x); }, -8},
      {"special_ndtr", normal_cdf},
      {"special_log_ndtr", [](Real x) { return log(normal_cdf(x)); }, -40, 8},
      {"special_ndtri", inverse(normal_cdf), 0, 1},
      {"lgamma", log_gamma},
      {"mvlgamma",
       [&](Real x) { return (log(pi()) / 2) + log_gamma(x) + log_gamma(x - 0.5); },
       0.5,
       40,
       {{"p", integer(2)}}},
      {"digamma", digamma},
      {"polygamma", derivative(digamma), -40, 40, {{"n", integer(1)}}},
      {"polygamma", derivative(derivative(digamma)), -40, 40, {{"n", integer(2)}}},
      {"special_zeta", from(mpfr_zeta), 1.01, 40, {{"other", 1.0}}},
      {"igamma", [&](Real x) { return 1 - upper_gamma(0.25)(x); }, 0, 8, {{"self", 0.25}}, "other"},
      {"igammac", upper_gamma(30.5), 0, 80, {{"self", 30.5}}, "other"},
      {"i0", [](Real x) { return bessel_series(0, x); }},
      {"special_i1", [](Real x) { return bessel_series(1, x); }},
      {"special_i0e", scaled_i(0)},
      {"special_i1e", scaled_i(1)},
      {"special_modified_bessel_k0", bessel_k0, 0},
      {"special_modified_bessel_k1", bessel_k1, 0},
      {"special_scaled_modified_bessel_k0", [](Real x) { return bessel_k0(x) * exp(x); }, 0},
      {"special_scaled_modified_bessel_k1", [](Real x) { return bessel_k1(x) * exp(x); }, 0},
      {"special_bessel_j0", from(mpfr_j0)},
      {"special_bessel_j1", from(mpfr_j1)},
      {"special_bessel_y0", from(mpfr_y0), 0},
      {"special_bessel_y1", from(mpfr_y1), 0},
      {"special_spherical_bessel_j0", [](Real x) { return sin(x) / x; }},
      {"special_airy_ai", from(mpfr_ai), -12, 12},
      {"special_chebyshev_polynomial_t", [](Real x) { return cos(5 * acos(x)); }, -1, 1, quintic,
       "x"},
      {"special_chebyshev_polynomial_u", [](Real x) { return sin(6 * acos(x)) / sin(acos(x)); }, -1,
       1, quintic, "x"},
      {"special_chebyshev_polynomial_v",
       [](Real x) { return cos(5.5 * acos(x)) / cos(acos(x) / 2); }, -1, 1, quintic, "x"},
      {"special_chebyshev_polynomial_w",
       [](Real x) { return sin(5.5 * acos(x)) / sin(acos(x) / 2); }, -1, 1, quintic, "x"},
      {"special_hermite_polynomial_h", hermite, -9, 9, quintic, "x"},
  });
}

TEST_CASE("the activation functions and their derivatives are within their bounds of MPFR's") {
  const auto silu = [](Real x) { return x * sigmoid(x); };
  const Named unit_gradient = {"grad_output", 1.0};
  const Named approximate = {"approximate", std::string("tanh")};
  check_rows({
      {"sigmoid", sigmoid},
      {"log_sigmoid", [](Real x) { return log(sigmoid(x)); }},
      {"softplus",
       [](Real x) { return softplus(2 * x) / 2; },
       -40,
       9,
       {{"beta", 2.0}, {"threshold", 20.0}}},
      {"celu", [](Real x) { return x < 0 ? 3 * (exp(x / 3) - 1) : x; }, -40, 40, {{"alpha", 3.0}}},
      {"silu", silu},
      {"silu_backward", derivative(silu), -40, 40, {unit_gradient}},
      {"mish", mish},
      {"mish_backward", derivative(mish), -40, 40, {unit_gradient}},
      {"gelu", gelu, -8, 8},
      {"gelu_backward", derivative(gelu), -8, 8, {unit_gradient}},
      {"gelu", gelu_tanh, -8, 8, {approximate}},
      {"gelu_backward", derivative(gelu_tanh), -8, 8, {unit_gradient, approximate}},
  });
}

}  // namespace atenfuzz::reference::testing::accuracy
