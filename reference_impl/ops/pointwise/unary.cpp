// The table of pointwise operators of one tensor.
#include <cmath>
#include <numbers>

#include "reference_impl/core/elementary.hpp"
#include "reference_impl/ops/pointwise/table.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ATENFUZZ_HOST_DEVICE Element absolute(const Element& x) {
  if (!is_complex(x.dtype)) return x.is_negative() ? -x : x;
  return approximately(real_dtype(x.dtype), x.magnitude(), 4);
}

ATENFUZZ_HOST_DEVICE Element sign(const Element& x) {
  if (x.is_nan()) return x;
  const Element zero = whole(x.dtype, 0);
  return whole(x.dtype, (zero < x ? 1 : 0) - (x < zero ? 1 : 0));
}

ATENFUZZ_HOST_DEVICE Element direction(const Element& x) {
  if (!is_complex(x.dtype)) return sign(x);
  if (x.is_zero() || detail::is_nan_throughout(x)) return x;
  if (!x.is_finite()) return unspecified(x.dtype, Exemption::ComplexNonFinite);
  const Complex z = safe_scale(x.complex()) * x.complex();
  // A subnormal modulus is rounded coarsely.
  const double underflow = 4 * epsilon(x.dtype) * (smallest_normal(x.dtype) / x.magnitude());
  return rounded(x.dtype, z / modulus(z), underflow, 12);
}

ATENFUZZ_HOST_DEVICE Element sign_bit(const Element& x) {
  if (x.is_nan()) return unspecified(DType::Bool, Exemption::SignOfNan);
  return boolean(x.integer() < 0 || std::signbit(x.real()));
}

ATENFUZZ_HOST_DEVICE Element complement(const Element& x) {
  if (x.dtype == DType::Bool) return boolean(x.is_zero());
  return whole(x.dtype, wrap_around(x.dtype, ~x.integer()));
}

/// An integer is its own floor, ceiling and nearest integer.
ATENFUZZ_HOST_DEVICE Element to_whole(const Element& x, double value) {
  return is_integral(x.dtype) ? x : exact(x.dtype, value);
}

ATENFUZZ_HOST_DEVICE bool has_infinity(const Element& x) {
  return std::isinf(x.value.real) || std::isinf(x.value.imag);
}

}  // namespace

void define_unary(Registry& registry) {
  using enum Domain;
  using std::numbers::ln10, std::numbers::ln2, std::numbers::pi;

  ATENFUZZ_UNARY("positive", x, Signed);
  ATENFUZZ_UNARY("neg", -x, Signed);
  ATENFUZZ_UNARY("abs", absolute(x), All, Yields::RealPart);
  ATENFUZZ_UNARY("sign", sign(x), Real);
  ATENFUZZ_UNARY("sgn", direction(x), All);
  ATENFUZZ_UNARY("relu", maximum(x, whole(x.dtype, 0)), RealNumbers);
  ATENFUZZ_UNARY("reciprocal", whole(x.dtype, 1) / x, ToFloat);
  ATENFUZZ_UNARY("bitwise_not", complement(x), Bits);

  ATENFUZZ_UNARY("floor", to_whole(x, std::floor(x.real())), RealNumbers);
  ATENFUZZ_UNARY("ceil", to_whole(x, std::ceil(x.real())), RealNumbers);
  ATENFUZZ_UNARY("trunc", to_whole(x, std::trunc(x.real())), RealNumbers);
  ATENFUZZ_UNARY("frac", exact(x.dtype, x.real() - std::trunc(x.real())), Floats);

  ATENFUZZ_UNARY("logical_not", boolean(x.is_zero()), All, Yields::Bool);
  ATENFUZZ_UNARY("isnan", boolean(x.is_nan()), All, Yields::Bool);
  ATENFUZZ_UNARY("isinf", boolean(has_infinity(x)), All, Yields::Bool);
  ATENFUZZ_UNARY("isfinite", boolean(x.is_finite()), All, Yields::Bool);
  ATENFUZZ_UNARY("isposinf", boolean(x.real() == HUGE_VAL), Real, Yields::Bool);
  ATENFUZZ_UNARY("isneginf", boolean(x.real() == -HUGE_VAL), Real, Yields::Bool);
  ATENFUZZ_UNARY("signbit", sign_bit(x), Real, Yields::Bool);

  ATENFUZZ_UNARY("deg2rad", approximately(x.dtype, x.real() * (pi / 180), 2), ToRealFloat);
  ATENFUZZ_UNARY("rad2deg", approximately(x.dtype, x.real() * (180 / pi), 2), ToRealFloat);
  ATENFUZZ_UNARY("erf", approximately(x.dtype, std::erf(x.real()), 16), ToRealFloat);
  ATENFUZZ_UNARY("erfc", approximately(x.dtype, std::erfc(x.real()), 16), ToRealFloat);

  // The bounds are those that OpenCL sets for its built-in functions, or sums of them.
  ATENFUZZ_ANALYTIC("sqrt", sqrt(z), 3);
  ATENFUZZ_ANALYTIC("rsqrt", 1 / sqrt(z), 4);
  ATENFUZZ_ANALYTIC("exp", exp(z), 3);
  ATENFUZZ_ANALYTIC("exp2", exp2(z), 3);
  ATENFUZZ_ANALYTIC("expm1", expm1(z), 3);
  ATENFUZZ_ANALYTIC("sigmoid", 1 / (1 + exp(-z)), 6);
  ATENFUZZ_ANALYTIC("log", log(z), 3);
  ATENFUZZ_ANALYTIC("log2", log(z) / ln2, 3);
  ATENFUZZ_ANALYTIC("log10", log(z) / ln10, 3);
  ATENFUZZ_ANALYTIC("log1p", log1p(z), 2);
  ATENFUZZ_ANALYTIC("sin", sin(z), 4);
  ATENFUZZ_ANALYTIC("cos", cos(z), 4);
  ATENFUZZ_ANALYTIC("tan", tan(z), 5);
  ATENFUZZ_ANALYTIC("sinh", sinh(z), 4);
  ATENFUZZ_ANALYTIC("cosh", cosh(z), 4);
  ATENFUZZ_ANALYTIC("tanh", tanh(z), 5);
  ATENFUZZ_ANALYTIC("asin", asin(z), 4);
  ATENFUZZ_ANALYTIC("acos", acos(z), 4);
  ATENFUZZ_ANALYTIC("atan", atan(z), 5);
  ATENFUZZ_ANALYTIC("asinh", asinh(z), 4);
  ATENFUZZ_ANALYTIC("acosh", acosh(z), 4);
  ATENFUZZ_ANALYTIC("atanh", atanh(z), 5);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
