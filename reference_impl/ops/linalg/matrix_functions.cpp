// Powers and exponentials of matrices.
#include <algorithm>
#include <cstdint>
#include <map>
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

using Estimates = std::map<std::int64_t, Estimate>;

Outputs judged_by_estimates(Matrices& a, const Estimates& estimates) {
  for (const auto& [i, estimate] : estimates) {
    const double reach = estimate.value.norm() + (estimate.error / a.tolerance());
    if (!(reach < float_format(a.dtype()).largest)) a.excuse(i, Exemption::IntermediateOverflow);
  }
  return judged_by(a, {a.part({a.rows(), a.rows()})}, [=](std::int64_t i, Results results) {
    const double bound = estimates.at(i).error + (a.tolerance() * smallest_normal(a.dtype()));
    return flaw_unless(is_near(results[0], estimates.at(i).value, bound), "the result's values");
  });
}

Outputs matrix_power(Call& call, const Tensor& self, std::int64_t n) {
  Matrices a = Matrices::square(self, &call);
  if (n < -kMaxElements || n > kMaxElements) decline("the call is too much work");
  const std::int64_t exponent = std::max(n, -n);
  Estimates powers;
  for (const std::int64_t i : a.unexcused()) {
    const Prospect prospect =
        n < 0 ? prospect_of_inverting(a[i], a.tolerance() * a[i].norm()) : Prospect::Succeeds;
    require(prospect != Prospect::Fails, "a matrix cannot be factorised");
    if (prospect == Prospect::Doubtful) {
      a.excuse(i, Exemption::IllConditioned);
      call.may_reject(Exemption::IllConditioned);
      continue;
    }
    const Matrix base = n < 0 ? pseudo_inverse(a[i]) : a[i];
    const double each = a.tolerance() * (n < 0 ? 1 + (2 * a[i].norm() * base.norm()) : 1);
    const auto count = static_cast<double>(exponent);
    powers.emplace(i, Estimate{raised(base, exponent),
                               std::pow(spectral_norm(base), count) * expm1(count * each)});
  }
  return judged_by_estimates(a, powers);
}

/// The series of a matrix that is scaled to a norm below one, squared back.
Outputs matrix_exp(Call& call, const Tensor& self) {
  constexpr int kTerms = 20;
  Matrices a = Matrices::square(self, &call);
  Estimates exponentials;
  for (const std::int64_t i : a.unexcused()) {
    const double size = spectral_norm(a[i]);
    if (size * a.tolerance() > 1) {
      a.excuse(i, Exemption::IllConditioned);
      continue;
    }
    const double parts = std::floor(size) + 1;
    Matrix sum = Matrix::identity(a.rows());
    for (int k = kTerms; k > 0; --k) {
      sum = Matrix::identity(a.rows()) + (Complex{1 / (parts * k), 0} * a[i] * sum);
    }
    // A square grows no faster than the exponential of the Hermitian part, but the terms of the
    // series may be some twenty times their sum.
    const Matrix hermitian_part = Complex{0.5, 0} * (a[i] + a[i].adjoint());
    const double rate = size == 0 ? 0 : linalg::hermitian_eigenvalues(hermitian_part).back();
    const double growth = exp(std::min(size, std::max(rate, 0.0) + 3));
    exponentials.emplace(i, Estimate{raised(sum, static_cast<std::int64_t>(parts)),
                                     expm1(a.tolerance() * parts) * growth});
  }
  return judged_by_estimates(a, exponentials);
}

}  // namespace

void define_matrix_functions(Registry& registry) {
  define(registry, "linalg_matrix_power", "self n", matrix_power);
  define(registry, "linalg_matrix_exp", "self", matrix_exp);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
