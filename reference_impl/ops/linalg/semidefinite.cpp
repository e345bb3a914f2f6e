// The results that are positive semidefinite: a square root, and the H of a polar decomposition.
#include <cstdint>

#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Flaw flaw_of_semidefinite(const Matrix& h, double tolerance) {
  const double bound = tolerance * h.norm();
  if (!is_near(h, h.adjoint(), bound)) return "a result is not Hermitian";
  return flaw_unless(
      h.rows() == 0 || linalg::hermitian_eigenvalues(h.hermitian(Triangle::Lower))[0] >= -bound,
      "a result has a negative eigenvalue");
}

Outputs matrix_sqrth(Call& /*call*/, const Tensor& self) {
  const Matrices a = Matrices::square(self);
  for (std::int64_t i = 0; a.rows() > 0 && i < a.count(); ++i) {
    const Matrix whole = a[i].hermitian(Triangle::Lower);
    const double least = linalg::hermitian_eigenvalues(whole)[0];
    if (least <= a.tolerance() * whole.norm()) leave_unspecified(Exemption::IllConditioned);
  }
  return judged_by(a, {a.part({a.rows(), a.rows()})}, [=](std::int64_t i, Results root) -> Flaw {
    const Matrix whole = a[i].hermitian(Triangle::Lower);
    if (!is_near(root[0] * root[0], whole, 2 * a.tolerance() * whole.norm())) {
      return "the result's square is not A";
    }
    return flaw_of_semidefinite(root[0], a.tolerance());
  });
}

/// Its bound is that of the singular value decomposition which it may come from.
Outputs polar_decomposition(Call& /*call*/, const Tensor& input) {
  const Matrices a(input);
  require(a.rows() >= a.columns(), "a matrix is wide");
  return judged_by(a, {a.part({a.rows(), a.columns()}), a.part({a.columns(), a.columns()})},
                   [=](std::int64_t i, Results factors) -> Flaw {
                     const double tolerance = 4 * a.tolerance();
                     if (!has_orthonormal_columns(factors[0], tolerance)) {
                       return "U is not orthonormal";
                     }
                     if (!is_near(factors[0] * factors[1], a[i], tolerance * a[i].norm())) {
                       return "the factors do not multiply to A";
                     }
                     return flaw_of_semidefinite(factors[1], tolerance);
                   });
}

}  // namespace

void define_semidefinite(Registry& registry) {
  define(registry, "linalg_matrix_sqrth", "self", matrix_sqrth);
  define(registry, "linalg_polar", "A", polar_decomposition);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
