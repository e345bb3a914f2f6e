// Determinants and their logarithms. A backward error moves each singular value by at most its own
// size, and the modulus of a determinant is their product.
#include <algorithm>
#include <cstdint>

#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// How far the determinant of a matrix within `error` of this one may be from its own.
double determinant_error(const Matrix& a, double error) {
  double product = 1;
  double excess = 0;
  for (const double value : linalg::singular_values(a)) {
    excess = (excess * (value + error)) + (product * error);
    product *= value;
  }
  return excess;
}

Outputs det(Call& call, const Tensor& input) {
  Matrices a = Matrices::square(input, &call);
  // A product of pivots is at most this, and so is what multiplies one that has underflowed.
  const auto reach = [=](std::int64_t i) {
    double product = 1;
    for (std::int64_t j = 0; j < a.columns(); ++j) product *= 1 + a[i].column(j).norm();
    return product;
  };
  for (const std::int64_t i : a.unexcused()) {
    if (reach(i) > float_format(a.dtype()).largest / 4) {
      a.excuse(i, Exemption::IntermediateOverflow);
    }
  }
  return judged_by(a, {a.part({})}, [=](std::int64_t i, Results results) {
    const auto [sign, log_modulus] = determinant(a[i]);
    const Complex value = exp(log_modulus) * sign;
    // It may be the exponential of a rounded logarithm, as it is here.
    const double rounding =
        modulus(value) > 0 ? a.tolerance() * std::fabs(log_modulus) * modulus(value) : 0;
    const double bound = determinant_error(a[i], a.tolerance() * a[i].norm()) + rounding +
                         (smallest_normal(a.dtype()) * reach(i));
    return flaw_unless(modulus(results[0](0) - value) <= bound,
                       "the result is not the determinant");
  });
}

/// Square matrices, each excused unless its determinant is surely zero or surely not.
Matrices with_sure_signs(Call& call, const Tensor& input) {
  Matrices a = Matrices::square(input, &call);
  for (const std::int64_t i : a.unexcused()) {
    if (prospect_of_inverting(a[i], (a.tolerance() * a[i].norm()) + smallest_normal(a.dtype())) ==
        Prospect::Doubtful) {
      a.excuse(i, Exemption::IllConditioned);
    }
  }
  return a;
}

/// The error of the logarithm, which is also that of the sign.
double log_determinant_error(const Matrix& a, double tolerance) {
  double error = 0;
  for (const double value : linalg::singular_values(a)) {
    error += tolerance * ((2 * a.norm() / value) + std::fabs(log(value)));
  }
  return error;
}

Flaw flaw_of_logarithm(const Matrix& a, const linalg::Determinant& result, double tolerance) {
  const auto [sign, log_modulus] = determinant(a);
  const double bound = sign == Complex{} ? 0 : log_determinant_error(a, tolerance);
  if (!(modulus(result.sign - sign) <= bound)) return "the sign is not that of the determinant";
  return flaw_unless(
      result.log_modulus == log_modulus || std::fabs(result.log_modulus - log_modulus) <= bound,
      "the logarithm is not that of the determinant");
}

Outputs slogdet(Call& call, const Tensor& input) {
  const Matrices a = with_sure_signs(call, input);
  return judged_by(
      a, {a.part({}), a.part({}, real_dtype(a.dtype()))}, [=](std::int64_t i, Results results) {
        return flaw_of_logarithm(a[i], {results[0](0), results[1](0).real}, a.tolerance());
      });
}

Outputs logdet(Call& call, const Tensor& input) {
  const Matrices a = with_sure_signs(call, input);
  if (is_complex(a.dtype()) && call.release() < Release{2, 0}) {
    call.may_reject(Exemption::UndefinedForDType);
  }
  return judged_by(a, {a.part({})}, [=](std::int64_t i, Results results) {
    const Complex result = results[0](0);
    if (!is_complex(a.dtype()) && determinant(a[i]).sign.real < 0) {
      return flaw_unless(std::isnan(result.real), "a negative determinant has a logarithm");
    }
    const Complex sign = result.real == -HUGE_VAL ? Complex{} : unit_circle(result.imag);
    return flaw_of_logarithm(a[i], {sign, result.real}, a.tolerance());
  });
}

}  // namespace

void define_determinant(Registry& registry) {
  define(registry, "linalg_det", "A|self", det);
  define(registry, "linalg_slogdet", "A|self", slogdet);
  define(registry, "logdet", "self", logdet);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
