// A Q that is kept as Householder reflections: geqrf makes one, and ormqr multiplies by it.
#include <algorithm>
#include <cstdint>

#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/linalg/approximation.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The product of the matrices `I - tau · v · vᴴ`, with each `v` below the diagonal of `packed`.
/// They need not be unitary, and the error grows as they stretch.
Approximation product_of_reflections(const Matrix& packed, const Matrix& tau, double tolerance) {
  const Matrix vectors = packed.unit_triangle(Triangle::Lower);
  Approximation q{Matrix::identity(packed.rows()), 4 * tolerance};
  for (std::int64_t k = 0; k < tau.rows(); ++k) {
    const Matrix v = vectors.column(k);
    q.value = q.value - (tau(k) * (q.value * v) * v.adjoint());
    q.error *= std::max(1.0, modulus(1 + -(v.norm() * v.norm() * tau(k))));
  }
  return q;
}

Outputs geqrf(Call& /*call*/, const Tensor& self) {
  const Matrices a(self);
  return judged_by(a, {a.part({a.rows(), a.columns()}), a.part({std::min(a.rows(), a.columns())})},
                   [=](std::int64_t i, Results results) -> Flaw {
                     const Matrix q = product_of_reflections(results[0], results[1], 0).value;
                     if (!has_orthonormal_columns(q, a.tolerance())) return "Q is not orthonormal";
                     return flaw_unless(is_near(q * results[0].triangle(Triangle::Upper), a[i],
                                                a.tolerance() * a[i].norm()),
                                        "Q times R is not A");
                   });
}

ExpectedTensor ormqr(Call& call, const Tensor& input, const Tensor& factors, const Tensor& other,
                     bool left, bool transpose) {
  require(factors.rank() + 1 == input.rank(), "tau does not suit the matrices");
  require(factors.dtype == input.dtype && other.dtype == input.dtype, "the dtypes differ");
  const Matrices a(input);
  const Matrices tau(strided::unsqueeze(factors, factors.rank()));
  const Matrices c(other);
  const std::int64_t most = std::min(a.rows(), a.columns());
  require(tau.batch() == a.batch() && tau.rows() <= most, "tau does not suit the matrices");
  require(c.batch() == a.batch() && (left ? c.rows() : c.columns()) == a.rows(),
          "other does not suit the matrices");
  if (tau.rows() < most) call.may_reject(Exemption::DeliberateCheck);
  return approximated(c.part({c.rows(), c.columns()}), [&](std::int64_t i) {
    const auto [q, error] = product_of_reflections(a[i], tau[i], a.tolerance());
    const Matrix factor = transpose ? q.adjoint() : q;
    const double bound = error * c[i].norm();
    const bool is_in_range = bound / a.tolerance() < sqrt(float_format(a.dtype()).largest);
    return Approximation{left ? factor * c[i] : c[i] * factor, is_in_range ? bound : HUGE_VAL};
  });
}

}  // namespace

void define_reflections(Registry& registry) {
  define(registry, "geqrf", "self", geqrf);
  define(registry, "ormqr", "self input2 input3 left transpose", ormqr);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
