// Cholesky's decomposition, and the solvers that are given its factor.
#include <cstdint>
#include <optional>

#include "reference_impl/ops/linalg/systems.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Prospect prospect_of_cholesky(const Matrix& a, double tolerance) {
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    if (a(i, i).real <= 0) return Prospect::Fails;
  }
  if (a.rows() == 0) return Prospect::Succeeds;
  const double least = linalg::hermitian_eigenvalues(a).front();
  if (std::fabs(least) <= tolerance * a.norm()) return Prospect::Doubtful;
  return least > 0 ? Prospect::Succeeds : Prospect::Fails;
}

Flaw flaw_of_cholesky(const Matrix& a, const Matrix& l, double tolerance) {
  if (l != l.triangle(Triangle::Lower)) return "the factor is not triangular";
  for (std::int64_t i = 0; i < l.rows(); ++i) {
    if (l(i, i).imag != 0 || l(i, i).real <= 0) return "the factor's diagonal is not positive";
  }
  return flaw_unless(is_near(l * l.adjoint(), a, tolerance * a.norm()),
                     "the factor times its adjoint is not A");
}

Outputs factorise_definite(Call& call, const Tensor& self, bool upper, bool raises, bool has_info) {
  Matrices a = Matrices::square(self, &call);
  for (const std::int64_t i : a.unexcused()) {
    if (a[i] == a[i].adjoint()) continue;
    a.excuse(i, Exemption::NotHermitian);
    call.may_reject(Exemption::NotHermitian);
  }
  return judged_unless_failing(
      a, {raises, has_info ? std::optional(a.batch()) : std::nullopt},
      [&](std::int64_t i) { return prospect_of_cholesky(a[i], a.tolerance()); },
      {a.part({a.rows(), a.rows()})},
      [=](std::int64_t i, Results factor) {
        return flaw_of_cholesky(a[i], upper ? factor[0].adjoint() : factor[0], a.tolerance());
      });
}

Outputs cholesky(Call& call, const Tensor& self, bool upper) {
  return factorise_definite(call, self, upper, true, false);
}

Outputs cholesky_ex(Call& call, const Tensor& self, bool upper, bool check_errors) {
  return factorise_definite(call, self, upper, check_errors, true);
}

/// The matrix that has this factor.
Factored from_cholesky(const Matrix& factor, bool upper) {
  const Matrix l = (upper ? factor.adjoint() : factor).triangle(Triangle::Lower);
  return {l, l.adjoint()};
}

/// The factor of a Hermitian matrix has a real diagonal.
void excuse_other_factors(const Matrices& factors, Matrices& judged) {
  for (const std::int64_t number : judged.unexcused()) {
    const Matrix factor = factors[number];
    for (std::int64_t i = 0; i < factor.rows(); ++i) {
      if (factor(i, i).imag == 0) continue;
      judged.excuse(number, Exemption::NotHermitian);
      judged.may_reject(Exemption::NotHermitian);
    }
  }
}

Outputs cholesky_solve(Call& call, const Tensor& b, const Tensor& factor, bool upper) {
  Systems systems = plan_systems(factor, b, true, &call);
  excuse_other_factors(systems.given, systems.b);
  return solutions(systems, {},
                   [=, l = systems.given](std::int64_t i) { return from_cholesky(l[i], upper); });
}

Outputs cholesky_inverse(Call& call, const Tensor& factor, bool upper) {
  Matrices l = Matrices::square(factor, &call);
  excuse_other_factors(l, l);
  return inverses(l, {}, [=](std::int64_t i) { return from_cholesky(l[i], upper); });
}

}  // namespace

void define_cholesky(Registry& registry) {
  define(registry, "linalg_cholesky", "self upper", cholesky);
  define(registry, "linalg_cholesky_ex", "self upper check_errors", cholesky_ex);
  define(registry, "cholesky_solve", "self input2 upper", cholesky_solve);
  define(registry, "cholesky_inverse", "self upper", cholesky_inverse);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
