// The singular value decomposition.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

using Driver = std::optional<std::string>;

/// Only a GPU has a choice of algorithms, and one of them is approximate.
Matrices matrices_for_driver(Call& call, const Tensor& input, const Driver& driver) {
  Matrices a(input, &call);
  if (driver) call.may_reject(Exemption::DeliberateCheck);
  for (const std::int64_t i : driver == "gesvda" ? a.unexcused() : Integers()) {
    a.excuse(i, Exemption::UnknownAccuracy);
  }
  return a;
}

OutputPart singular_values_part(const Matrices& a) {
  return a.part({std::min(a.rows(), a.columns())}, real_dtype(a.dtype()));
}

Flaw flaw_of_singular_values(const Matrix& a, const Matrix& s, double tolerance) {
  for (std::int64_t i = 0; i < s.rows(); ++i) {
    if (s(i).real < (i + 1 < s.rows() ? s(i + 1).real : 0)) return "S does not descend to zero";
  }
  return flaw_unless(is_near(s, column_of(linalg::singular_values(a)), tolerance * a.norm()),
                     "S is not the singular values");
}

Flaw flaw_of_svd(const Matrix& a, const Matrix& u, const Matrix& s, const Matrix& v,
                 double tolerance) {
  if (!has_orthonormal_columns(u, tolerance) || !has_orthonormal_columns(v, tolerance)) {
    return "the singular vectors are not orthonormal";
  }
  const Matrix product =
      u.corner(u.rows(), s.rows()) * Matrix::diagonal(s) * v.corner(v.rows(), s.rows()).adjoint();
  // LAPACK's iteration takes an element for zero at some tens of eps, whatever the size.
  if (!is_near(product, a, 4 * tolerance * a.norm())) return "the factors do not multiply to A";
  return flaw_of_singular_values(a, s, tolerance);
}

Outputs svdvals(Call& call, const Tensor& input, const Driver& driver) {
  const Matrices a = matrices_for_driver(call, input, driver);
  return judged_by(a, {singular_values_part(a)}, [=](std::int64_t i, Results s) {
    return flaw_of_singular_values(a[i], s[0], a.tolerance());
  });
}

Outputs linalg_svd(Call& call, const Tensor& input, bool full_matrices, const Driver& driver) {
  const Matrices a = matrices_for_driver(call, input, driver);
  const OutputPart s = singular_values_part(a);
  const OutputPart u = a.part({a.rows(), full_matrices ? a.rows() : s.own[0]});
  const OutputPart vh = a.part({full_matrices ? a.columns() : s.own[0], a.columns()});
  return judged_by(a, {u, s, vh}, [=](std::int64_t i, Results factors) {
    return flaw_of_svd(a[i], factors[0], factors[1], factors[2].adjoint(), a.tolerance());
  });
}

/// It returns V, not its adjoint. Without the vectors, U and V are square and zero.
Outputs svd(Call& call, const Tensor& input, bool some, bool compute_uv) {
  const Matrices a(input, &call);
  const OutputPart s = singular_values_part(a);
  const auto vectors = [&](std::int64_t size) {
    return a.part({size, some && compute_uv ? s.own[0] : size});
  };
  return judged_by(a, {vectors(a.rows()), s, vectors(a.columns())},
                   [=](std::int64_t i, Results factors) -> Flaw {
                     if (compute_uv) {
                       return flaw_of_svd(a[i], factors[0], factors[1], factors[2], a.tolerance());
                     }
                     if (factors[0].norm() != 0 || factors[2].norm() != 0) {
                       return "U or V is not zero";
                     }
                     return flaw_of_singular_values(a[i], factors[1], a.tolerance());
                   });
}

}  // namespace

void define_svd(Registry& registry) {
  define(registry, "linalg_svdvals", "A|input driver", svdvals);
  define(registry, "linalg_svd", "A|self full_matrices driver", linalg_svd);
  define(registry, "svd", "self some compute_uv", svd);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
