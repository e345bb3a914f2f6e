// Eigenvalues and eigenvectors, of Hermitian matrices and of any.
#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Triangle named_triangle(Call& call, const std::string& uplo) {
  if (uplo == "l" || uplo == "u") {
    call.may_reject(Exemption::UndocumentedCall);
  } else {
    require(uplo == "L" || uplo == "U", "UPLO is unknown");
  }
  return uplo == "L" || uplo == "l" ? Triangle::Lower : Triangle::Upper;
}

/// The results are the values, and may go on with the vectors.
Flaw flaw_of_eigh(const Matrix& a, Results results, double tolerance) {
  const Matrix& values = results[0];
  for (std::int64_t i = 1; i < values.rows(); ++i) {
    if (values(i - 1).real > values(i).real) return "the eigenvalues do not ascend";
  }
  const double bound = tolerance * a.norm();
  if (!is_near(values, column_of(linalg::hermitian_eigenvalues(a)), bound)) {
    return "these are not the eigenvalues";
  }
  if (results.size() == 1) return std::nullopt;
  const Matrix& vectors = results[1];
  if (!has_orthonormal_columns(vectors, tolerance)) return "the eigenvectors are not orthonormal";
  return flaw_unless(is_near(a * vectors, vectors * Matrix::diagonal(values), bound),
                     "these are not the eigenvectors");
}

template <bool HasVectors>
Outputs eigh(Call& call, const Tensor& self, const std::string& uplo) {
  const Triangle half = named_triangle(call, uplo);
  const Matrices a = Matrices::square(self, &call);
  std::vector parts{a.part({a.rows()}, real_dtype(a.dtype()))};
  if (HasVectors) parts.push_back(a.part({a.rows(), a.rows()}));
  return judged_by(a, parts, [=](std::int64_t i, Results results) {
    return flaw_of_eigh(a[i].hermitian(half), results, a.tolerance());
  });
}

/// An eigenvalue may be as ill conditioned as it likes, but the sum of their kth powers is the
/// trace of a power of the matrix, which is not.
bool have_power_sums_of(const Matrix& a, const Matrix& values, double tolerance) {
  constexpr int kHighestPower = 8;
  if (a.norm() == 0) return values.norm() == 0;
  const Complex unit{1 / a.norm(), 0};
  Matrix power = Matrix::identity(a.rows());
  Matrix diagonal_power = power;
  for (int k = 1; k <= kHighestPower; ++k) {
    power = power * (unit * a);
    diagonal_power = diagonal_power * (unit * Matrix::diagonal(values));
    if (!(modulus(power.trace() - diagonal_power.trace()) <= k * tolerance)) return false;
  }
  return true;
}

Flaw flaw_of_eig(const Matrix& a, Results results, double tolerance) {
  const Matrix& values = results[0];
  if (!have_power_sums_of(a, values, tolerance)) return "these are not the eigenvalues";
  for (std::int64_t j = 0; results.size() > 1 && j < a.columns(); ++j) {
    const Matrix vector = results[1].column(j);
    if (!(std::fabs(vector.norm() - 1) <= tolerance)) return "an eigenvector's norm is not one";
    // LAPACK balances the matrix first, and is stable only for the balanced one.
    if (!is_near(a * vector, values(j) * vector, sqrt(tolerance) * a.norm())) {
      return "these are not the eigenvectors";
    }
  }
  return std::nullopt;
}

template <bool HasVectors>
Outputs eig(Call& call, const Tensor& self) {
  const Matrices a = Matrices::square(self, &call);
  const DType dtype = complex_dtype(a.dtype());
  // The iteration need not converge on repeated eigenvalues, as the zeros of a low rank are.
  for (std::int64_t i = 0; a.rows() > 2 && i < a.count(); ++i) {
    if (prospect_of_inverting(a[i], a.tolerance() * a[i].norm()) != Prospect::Succeeds)
      call.may_reject(Exemption::IllConditioned);
  }
  std::vector parts{a.part({a.rows()}, dtype)};
  if (HasVectors) parts.push_back(a.part({a.rows(), a.rows()}, dtype));
  return judged_by(a, parts, [=](std::int64_t i, Results results) {
    return flaw_of_eig(a[i], results, a.tolerance());
  });
}

}  // namespace

void define_eigen(Registry& registry) {
  define(registry, "linalg_eigh", "self UPLO", eigh<true>);
  define(registry, "linalg_eigvalsh", "self UPLO", eigh<false>);
  define(registry, "linalg_eig", "self", eig<true>);
  define(registry, "linalg_eigvals", "self", eig<false>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
