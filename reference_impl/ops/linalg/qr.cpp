// The QR decomposition, and the product of the reflections that make its Q.
#include <algorithm>
#include <cstdint>
#include <string>

#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/linalg/matrices.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Flaw flaw_of_r(const Matrix& r) {
  if (r != r.triangle(Triangle::Upper)) return "R is not upper triangular";
  for (std::int64_t i = 0; i < std::min(r.rows(), r.columns()); ++i) {
    if (r(i, i).imag != 0) return "the diagonal of R is not real";
  }
  return std::nullopt;
}

/// Householder's method is backward stable column by column.
Flaw flaw_of_qr(const Matrix& a, const Matrix& q, const Matrix& r, double tolerance) {
  for (std::int64_t j = 0; j < a.columns(); ++j) {
    if (!is_near(q * r.column(j), a.column(j), tolerance * a.column(j).norm())) {
      return "Q times R is not A";
    }
  }
  return has_orthonormal_columns(q, tolerance) ? flaw_of_r(r) : "Q is not orthonormal";
}

/// Without Q, what can be checked is that R has the Gram matrix of A.
Flaw flaw_of_r_alone(const Matrix& a, const Matrix& r, double tolerance) {
  const bool is_factor =
      is_near(r.adjoint() * r, a.adjoint() * a, 2 * tolerance * a.norm() * a.norm());
  return is_factor ? flaw_of_r(r) : "R is not a factor of A";
}

/// The documentation warns that the factors may be wrong unless the first columns are independent.
bool has_defined_factors(const Matrix& a, double tolerance) {
  const std::int64_t first = std::min(a.rows(), a.columns());
  return first == 0 ||
         linalg::singular_values(a.corner(a.rows(), first)).back() > tolerance * a.norm();
}

Outputs qr(Call& call, const Tensor& input, const std::string& mode) {
  require(mode == "reduced" || mode == "complete" || mode == "r", "mode is unknown");
  Matrices a(input, &call);
  for (const std::int64_t i : a.unexcused()) {
    if (!has_defined_factors(a[i], epsilon(a.dtype()))) a.excuse(i, Exemption::IllConditioned);
  }
  const std::int64_t inner = mode == "complete" ? a.rows() : std::min(a.rows(), a.columns());
  const bool has_q = mode != "r";
  const OutputPart q = has_q ? a.part({a.rows(), inner}) : OutputPart{a.dtype(), {}, {0}};
  return judged_by(a, {q, a.part({inner, a.columns()})}, [=](std::int64_t i, Results factors) {
    return has_q ? flaw_of_qr(a[i], factors[0], factors[1], a.tolerance())
                 : flaw_of_r_alone(a[i], factors[1], a.tolerance());
  });
}

/// How much the reflections can stretch a vector.
double growth_of(const Matrix& a, const Matrix& tau) {
  const Matrix vectors = a.unit_triangle(Triangle::Lower);
  double growth = 1;
  for (std::int64_t k = 0; k < tau.rows(); ++k) {
    const double length = vectors.column(k).norm();
    growth *= std::max(1.0, modulus(1 + -(length * length * tau(k))));
  }
  return growth;
}

/// The first columns of the product of the matrices `I - tau · v · vᴴ`, which need not be unitary.
Flaw flaw_of_reflections(const Matrix& a, const Matrix& tau, const Matrix& result,
                         double tolerance) {
  const Matrix vectors = a.unit_triangle(Triangle::Lower);
  Matrix product = Matrix::identity(a.rows());
  for (std::int64_t k = 0; k < tau.rows(); ++k) {
    const Matrix v = vectors.column(k);
    product = product - (tau(k) * (product * v) * v.adjoint());
  }
  return flaw_unless(
      is_near(result, product.corner(a.rows(), a.columns()), 4 * tolerance * growth_of(a, tau)),
      "the result is not the product of the reflections");
}

Outputs householder_product(Call& call, const Tensor& input, const Tensor& factors) {
  Matrices a(input, &call);
  require(a.rows() >= a.columns(), "a matrix is wide");
  require(factors.rank() + 1 == input.rank() && factors.shape.back() <= a.columns(),
          "tau does not suit the matrices");
  const Matrices tau(strided::unsqueeze(alongside(call, factors, a.dtype()), factors.rank()),
                     &call);
  require(tau.batch() == a.batch(), "tau does not suit the matrices");
  for (const std::int64_t i : a.unexcused()) {
    const double reach = growth_of(a[i], tau[i]) * (1 + a[i].norm()) * (1 + a[i].norm());
    if (tau.excuse_of(i) || !(reach < float_format(a.dtype()).largest)) {
      a.excuse(i, tau.excuse_of(i).value_or(Exemption::IntermediateOverflow));
    }
  }
  return judged_by(a, {a.part({a.rows(), a.columns()})}, [=](std::int64_t i, Results results) {
    return flaw_of_reflections(a[i], tau[i], results[0], a.tolerance());
  });
}

}  // namespace

void define_qr(Registry& registry) {
  define(registry, "linalg_qr", "A|self mode", qr);
  define(registry, "linalg_householder_product", "input|self tau|input2", householder_product);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
