// The rank and the pseudo-inverse, which take the singular values up to a cutoff for zeros.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// A tolerance is a number, or a tensor that has one for each matrix.
std::optional<double> tolerance_for(const Matrices& /*a*/, std::int64_t /*number*/,
                                    std::optional<double> given) {
  return given;
}

std::optional<double> tolerance_for(const Matrices& a, std::int64_t number,
                                    const std::optional<Tensor>& given) {
  if (!given) return std::nullopt;
  return Operand(*given).host_view().broadcast_to(a.batch()).flat(number).real();
}

void admit_tolerance(const Matrices& /*a*/, std::optional<double> /*given*/) {}

void admit_tolerance(const Matrices& a, const std::optional<Tensor>& given) {
  if (!given) return;
  if (broadcast(given->shape, a.batch()) != a.batch()) {
    leave_unspecified(Exemption::UndocumentedCall);
  }
  if (given->dtype != DType::Float64 && given->dtype != real_dtype(a.dtype())) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
}

struct Truncated {
  Matrix matrix;
  double cutoff = 0;
  std::int64_t rank = 0;
  double gap = HUGE_VAL;  // from the least value that is kept to the next, or to zero
};

/// The cutoff is the larger of `atol` and `rtol` times the largest singular value.
Truncated truncate_at(Matrix matrix, double atol, double rtol, double tolerance) {
  if (std::isnan(atol + rtol) || std::min(atol, rtol) < 0) {
    leave_unspecified(Exemption::UndocumentedCall);
  }
  std::vector<double> values = linalg::singular_values(matrix);
  const double error = 2 * tolerance * matrix.norm();
  Truncated result{std::move(matrix), error > 0 ? std::max(atol, rtol * values[0]) : 0};
  for (const double value : values) {
    if (std::fabs(value - result.cutoff) < error) leave_unspecified(Exemption::IllConditioned);
    result.rank += value > result.cutoff ? 1 : 0;
  }
  values.push_back(0);
  if (result.rank > 0) result.gap = values[result.rank - 1] - values[result.rank];
  return result;
}

template <class Absolute, class Relative>
std::vector<Truncated> truncate_each(const Matrices& a, const Absolute& atol, const Relative& rtol,
                                     bool hermitian) {
  admit_tolerance(a, atol);
  admit_tolerance(a, rtol);
  const double usual = epsilon(a.dtype()) * static_cast<double>(std::max(a.rows(), a.columns()));
  std::vector<Truncated> all;
  for (std::int64_t i = 0; i < a.count(); ++i) {
    const double absolute = tolerance_for(a, i, atol).value_or(0);
    const double relative = tolerance_for(a, i, rtol).value_or(absolute > 0 ? 0 : usual);
    all.push_back(truncate_at(hermitian ? a[i].hermitian(Triangle::Lower) : a[i], absolute,
                              relative, a.tolerance()));
  }
  return all;
}

template <class T>
Outputs pinv(Call& /*call*/, const Tensor& self, const std::optional<T>& atol,
             const std::optional<T>& rtol, bool hermitian) {
  const Matrices a = hermitian ? Matrices::square(self) : Matrices(self);
  const std::vector<Truncated> all = truncate_each(a, atol, rtol, hermitian);
  return judged_by(a, {a.part({a.columns(), a.rows()})}, [=](std::int64_t i, Results results) {
    const Matrix inverse = pseudo_inverse(all[i].matrix, all[i].cutoff);
    const double bound = 4 * a.tolerance() * all[i].matrix.norm() / all[i].gap * inverse.norm();
    return flaw_unless(is_near(results[0], inverse, bound), "the result is not the pseudo-inverse");
  });
}

template <class Absolute, class Relative = Absolute>
ExpectedTensor matrix_rank(Call& /*call*/, const Tensor& self, const std::optional<Absolute>& atol,
                           const std::optional<Relative>& rtol, bool hermitian) {
  const Matrices a = hermitian ? Matrices::square(self) : Matrices(self);
  ExpectedTensor ranks = allocate(DType::Int64, a.batch());
  std::ranges::transform(
      truncate_each(a, atol, rtol, hermitian), ranks.elements.begin(),
      [](const Truncated& each) { return expect(whole(DType::Int64, each.rank)); });
  return ranks;
}

/// The older overloads have an absolute tolerance alone.
template <class T>
ExpectedTensor matrix_rank_by_tol(Call& call, const Tensor& self, const std::optional<T>& tol,
                                  bool hermitian) {
  return matrix_rank<T, double>(call, self, tol, tol ? std::optional(0.0) : std::nullopt,
                                hermitian);
}

}  // namespace

void define_rank(Registry& registry) {
  define(registry, "linalg_pinv", "self atol rtol|rcond hermitian", pinv<double>);
  define(registry, "linalg_pinv", "self atol rtol|rcond hermitian", pinv<Tensor>);
  define(registry, "linalg_matrix_rank", "self atol rtol hermitian", matrix_rank<double>);
  define(registry, "linalg_matrix_rank", "input atol rtol hermitian", matrix_rank<Tensor>);
  define(registry, "linalg_matrix_rank", "self tol hermitian", matrix_rank_by_tol<double>);
  define(registry, "linalg_matrix_rank", "input tol hermitian", matrix_rank_by_tol<Tensor>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
