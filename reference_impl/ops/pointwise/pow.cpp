// pow, float_power and square.
#include <cmath>
#include <cstdint>

#include "reference_impl/core/elementary.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/pointwise.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

constexpr double kPowerUlps = 16;

ATENFUZZ_HOST_DEVICE Element integer_power(Element base, std::int64_t exponent) {
  if (exponent < 0) return unspecified(base.dtype, Exemption::NegativeIntegerPower);
  Element power = whole(base.dtype, 1);
  for (; exponent > 0; exponent /= 2, base = base * base) {
    if (exponent % 2 == 1) power = power * base;
  }
  return power;
}

ATENFUZZ_HOST_DEVICE Element real_power(const Element& base, double exponent) {
  const Element power = approximately(base.dtype, std::pow(base.real(), exponent), kPowerUlps);
  if (std::fabs(exponent) != 0.5) return power;
  // A square root differs from C's pow at -0 and at -infinity.
  const double root = std::sqrt(base.real());
  return either(power, approximately(base.dtype, exponent > 0 ? root : 1 / root, kPowerUlps));
}

/// exp(exponent · log(base)), which magnifies the absolute error of that product.
ATENFUZZ_HOST_DEVICE Element complex_power(const Element& base, const Element& exponent) {
  if (base.is_zero() && exponent.is_finite() && exponent.real() > 0 && exponent.value.imag == 0) {
    return base;
  }
  // As for real numbers, and as in NumPy and in Python.
  if (base.is_zero() && exponent.is_zero()) return whole(base.dtype, 1);
  // Any power with an exponent of zero is one in NumPy, but in C only that of a finite number.
  if (exponent.is_zero() && base.is_nan())
    return unspecified(base.dtype, Exemption::ComplexNonFinite);
  const Element logarithm = complex_function(base, 3, [](Complex z) { return log(z); });
  const Element product = exponent * logarithm;
  if (!product.is_known() || !product.is_finite()) return product;
  const double drift = exp(product.real() + product.error) - exp(product.real());
  return rounded(base.dtype, exp(product.complex()), drift + smallest_normal(base.dtype),
                 kPowerUlps);
}

ExpectedTensor power_in(Domain domain, Call& call, const Operand& self, const Operand& exponent) {
  Pointwise plan(call, {self, exponent}, domain);
  // As the meta function of pow checks, in ATen's Pow.cpp.
  require(!is_integral(plan.dtype()) || !exponent.is_number() || !exponent.item().is_negative(),
          "an integer is raised to a negative integer");
  return plan.compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& y) {
    if (is_integral(x.dtype)) return integer_power(x, y.integer());
    return is_complex(x.dtype) ? complex_power(x, y) : real_power(x, y.real());
  });
}

ExpectedTensor power(Call& call, const Operand& self, const Operand& exponent) {
  return power_in(Domain::All, call, self, exponent);
}

ExpectedTensor float_power(Call& call, const Operand& self, const Operand& exponent) {
  return power_in(Domain::ToDouble, call, self, exponent);
}

ExpectedTensor square(Call& call, const Tensor& self) {
  if (self.dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  return Pointwise(call, {self}, Domain::All).compute<1>(ATENFUZZ_KERNEL(const Element& x) {
    return x * x;
  });
}

}  // namespace

void define_pow(Registry& registry) {
  define(registry, "pow", "self exponent", power, Writes::Pointwise);
  define(registry, "float_power", "self exponent", float_power, Writes::Pointwise);
  define(registry, "square", "self", square, Writes::Pointwise);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
