// The rank and the pseudo-inverse, which take the singular values up to a cutoff for zeros.
#include <algorithm>
#include <cstdint>
#include <map>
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
  const View each = Operand(*given).host_view().broadcast_to(a.batch());
  return unrounded(each.flat(number), DType::Float64).real();
}

void admit_tolerance(const Matrices& /*a*/, std::optional<double> /*given*/) {}

void admit_tolerance(const Matrices& a, const std::optional<Tensor>& given) {
  if (!given) return;
  if (broadcast(given->shape, a.batch()) != a.batch()) {
    leave_unspecified(Exemption::UndocumentedCall);
  }
  if (is_complex(given->dtype)) leave_unspecified(Exemption::UndefinedForDType);
  if (given->dtype != DType::Float64 && given->dtype != real_dtype(a.dtype())) {
    a.may_reject(Exemption::UndocumentedPromotion);
  }
}

struct Truncated {
  Matrix matrix;
  double cutoff = 0;
  std::int64_t rank = 0;
  double gap = HUGE_VAL;  // from the least value that is kept to the next, or to zero
};

/// The cutoff is the larger of `atol` and `rtol` times the largest singular value. There is no
/// answer if rounding could put a value on either side of it.
std::optional<Truncated> truncate_at(Matrix matrix, double atol, double rtol, double tolerance) {
  std::vector<double> values = linalg::singular_values(matrix);
  const double error = 2 * tolerance * matrix.norm();
  Truncated result{std::move(matrix), error > 0 ? std::max(atol, rtol * values[0]) : 0};
  for (const double value : values) {
    if (std::fabs(value - result.cutoff) < error) return std::nullopt;
    result.rank += value > result.cutoff ? 1 : 0;
  }
  values.push_back(0);
  if (result.rank > 0) result.gap = values[result.rank - 1] - values[result.rank];
  return result;
}

template <class Absolute, class Relative>
std::map<std::int64_t, Truncated> truncate_each(Matrices& a, const Absolute& atol,
                                                const Relative& rtol, bool hermitian) {
  admit_tolerance(a, atol);
  admit_tolerance(a, rtol);
  const double usual = epsilon(a.dtype()) * static_cast<double>(std::max(a.rows(), a.columns()));
  std::map<std::int64_t, Truncated> all;
  for (const std::int64_t i : a.unexcused()) {
    const double absolute = tolerance_for(a, i, atol).value_or(0);
    const double relative = tolerance_for(a, i, rtol).value_or(absolute > 0 ? 0 : usual);
    const auto truncated = truncate_at(hermitian ? a[i].hermitian(Triangle::Lower) : a[i], absolute,
                                       relative, a.tolerance());
    if (std::isnan(absolute + relative) || std::max(absolute, relative) < 0) {
      a.excuse(i, Exemption::UndocumentedCall);
    } else if (truncated) {
      all.emplace(i, *truncated);
    } else {
      a.excuse(i, Exemption::IllConditioned);
    }
  }
  return all;
}

template <class T>
Outputs pinv(Call& call, const Tensor& self, const std::optional<T>& atol,
             const std::optional<T>& rtol, bool hermitian) {
  Matrices a = hermitian ? Matrices::square(self, &call) : Matrices(self, &call);
  const auto all = truncate_each(a, atol, rtol, hermitian);
  for (const auto& [i, truncated] : all) {
    if (truncated.gap < smallest_normal(a.dtype())) a.excuse(i, Exemption::IntermediateOverflow);
  }
  return judged_by(a, {a.part({a.columns(), a.rows()})}, [=](std::int64_t i, Results results) {
    const auto& [matrix, cutoff, rank, gap] = all.at(i);
    const Matrix inverse = pseudo_inverse(matrix, cutoff);
    const double bound =
        4 * a.tolerance() * ((matrix.norm() / gap * inverse.norm()) + smallest_normal(a.dtype()));
    return flaw_unless(is_near(results[0], inverse, bound), "the result is not the pseudo-inverse");
  });
}

template <class Absolute, class Relative = Absolute>
ExpectedTensor matrix_rank(Call& call, const Tensor& self, const std::optional<Absolute>& atol,
                           const std::optional<Relative>& rtol, bool hermitian) {
  Matrices a = hermitian ? Matrices::square(self, &call) : Matrices(self, &call);
  ExpectedTensor ranks = allocate(DType::Int64, a.batch());
  const auto all = truncate_each(a, atol, rtol, hermitian);
  for (std::int64_t i = 0; i < a.count(); ++i) {
    const auto excuse = a.excuse_of(i);
    ranks.elements[i] =
        expect(excuse ? unspecified(DType::Int64, *excuse) : whole(DType::Int64, all.at(i).rank));
  }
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
