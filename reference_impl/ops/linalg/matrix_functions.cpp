// Powers and exponentials of matrices.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The largest singular value.
double spectral_norm(const Matrix& a) {
  return a.norm() == 0 ? 0 : linalg::singular_values(a).front();
}

Matrix raised(const Matrix& base, std::int64_t exponent) {
  if (exponent == 0) return Matrix::identity(base.rows());
  const Matrix half = raised(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

/// A result that is known to within a bound, for each matrix.
struct Estimate {
  Matrix value;
  double error;
};

Outputs judged_by_estimates(const Matrices& a, const OutputPart& part,
                            const std::vector<Estimate>& estimates) {
  for (const auto& [value, error] : estimates) {
    if (!(value.norm() + (error / a.tolerance()) < float_format(a.dtype()).largest)) {
      leave_unspecified(Exemption::IntermediateOverflow);
    }
  }
  return judged_by(a, {part}, [=](std::int64_t i, Results results) {
    const double bound = estimates[i].error + (a.tolerance() * smallest_normal(a.dtype()));
    return flaw_unless(is_near(results[0], estimates[i].value, bound), "the result's values");
  });
}

Outputs matrix_power(Call& /*call*/, const Tensor& self, std::int64_t n) {
  const Matrices a = Matrices::square(self);
  if (n < -kMaxElements || n > kMaxElements) decline("the call is too much work");
  const std::int64_t exponent = std::max(n, -n);
  std::vector<Estimate> powers;
  for (std::int64_t i = 0; i < a.count(); ++i) {
    const Prospect prospect =
        n < 0 ? prospect_of_inverting(a[i], a.tolerance() * a[i].norm()) : Prospect::Succeeds;
    require(prospect != Prospect::Fails, "a matrix cannot be factorised");
    if (prospect == Prospect::Doubtful) leave_unspecified(Exemption::IllConditioned);
    const Matrix base = n < 0 ? pseudo_inverse(a[i]) : a[i];
    const double each = a.tolerance() * (n < 0 ? 1 + (2 * a[i].norm() * base.norm()) : 1);
    const auto count = static_cast<double>(exponent);
    powers.push_back(
        {raised(base, exponent), std::pow(spectral_norm(base), count) * expm1(count * each)});
  }
  return judged_by_estimates(a, a.part({a.rows(), a.rows()}), powers);
}

/// The series of a matrix that is scaled to a norm below one, squared back.
Outputs matrix_exp(Call& /*call*/, const Tensor& self) {
  constexpr int kTerms = 20;
  const Matrices a = Matrices::square(self);
  std::vector<Estimate> exponentials;
  for (std::int64_t i = 0; i < a.count(); ++i) {
    const double size = spectral_norm(a[i]);
    if (size > log(float_format(a.dtype()).largest)) {
      leave_unspecified(Exemption::IntermediateOverflow);
    }
    const double parts = std::floor(size) + 1;
    Matrix sum = Matrix::identity(a.rows());
    for (int k = kTerms; k > 0; --k) {
      sum = Matrix::identity(a.rows()) + (Complex{1 / (parts * k), 0} * a[i] * sum);
    }
    exponentials.push_back(
        {raised(sum, static_cast<std::int64_t>(parts)), a.tolerance() * parts * exp(size)});
  }
  return judged_by_estimates(a, a.part({a.rows(), a.rows()}), exponentials);
}

}  // namespace

void define_matrix_functions(Registry& registry) {
  define(registry, "linalg_matrix_power", "self n", matrix_power);
  define(registry, "linalg_matrix_exp", "self", matrix_exp);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
