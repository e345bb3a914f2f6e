// The LU decomposition with partial pivoting, and the solver that is given its factors.
#include <algorithm>
#include <cstdint>
#include <numbers>
#include <optional>

#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/linalg/systems.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// `A = P · L · U`.
struct LuFactors {
  Matrix p;
  Matrix l;
  Matrix u;
};

/// L and U share one matrix, and pivot `i` is the row, counted from one, that was swapped with row
/// `i`. There are no factors if a pivot names no row.
std::optional<LuFactors> unpack_lu(const Matrix& packed, const Matrix& pivots) {
  Matrix swapped = Matrix::identity(packed.rows());
  for (std::int64_t i = 0; i < pivots.rows(); ++i) {
    const auto row = static_cast<std::int64_t>(pivots(i).real) - 1;
    if (row < 0 || row >= packed.rows()) return std::nullopt;
    swapped.swap_rows(i, row);
  }
  return LuFactors{swapped.transposed(),
                   packed.corner(packed.rows(), pivots.rows()).unit_triangle(Triangle::Lower),
                   packed.corner(pivots.rows(), packed.columns()).triangle(Triangle::Upper)};
}

/// Orthonormal columns of zeros and ones are those of a permutation.
bool is_permutation(const Matrix& p) {
  const Matrix ones(p.rows(), p.columns(),
                    [&](auto i, auto j) { return Complex{p(i, j).real > 0 ? 1.0 : 0, 0}; });
  return p == ones && has_orthonormal_columns(p, 0);
}

Flaw flaw_of_lu(const Matrix& a, const LuFactors& factors, double tolerance) {
  const auto& [p, l, u] = factors;
  if (!is_permutation(p)) return "P is not a permutation";
  if (l != l.unit_triangle(Triangle::Lower) || u != u.triangle(Triangle::Upper)) {
    return "a factor is not triangular";
  }
  // LAPACK compares complex numbers by |real| + |imag|.
  for (std::int64_t i = 0; i < l.rows(); ++i) {
    for (std::int64_t j = 0; j < l.columns(); ++j) {
      if (modulus(l(i, j)) > std::numbers::sqrt2 + tolerance) return "a pivot is not the largest";
    }
  }
  return flaw_unless(is_near(p * l * u, a, tolerance * l.norm() * u.norm()),
                     "P times L times U is not A");
}

/// Only a GPU factorises without pivoting, which is not stable.
Matrices matrices_to_pivot(Call& call, const Tensor& input, bool pivot) {
  Matrices a(input, &call);
  if (pivot) return a;
  call.may_reject(Exemption::DeliberateCheck);
  for (const std::int64_t i : a.unexcused()) a.excuse(i, Exemption::IllConditioned);
  return a;
}

Outputs lu(Call& call, const Tensor& input, bool pivot) {
  const Matrices a = matrices_to_pivot(call, input, pivot);
  const std::int64_t inner = std::min(a.rows(), a.columns());
  const OutputPart p = pivot ? a.part({a.rows(), a.rows()}) : OutputPart{a.dtype(), {}, {0}};
  return judged_by(a, {p, a.part({a.rows(), inner}), a.part({inner, a.columns()})},
                   [=](std::int64_t i, Results factors) {
                     return flaw_of_lu(a[i], {factors[0], factors[1], factors[2]}, a.tolerance());
                   });
}

/// Counted from one, or zero if there is none.
double first_zero_pivot(const Matrix& u) {
  for (std::int64_t i = 0; i < u.rows(); ++i) {
    if (u(i, i) == Complex{}) return static_cast<double>(i + 1);
  }
  return 0;
}

Outputs factorise_packed(Call& call, const Tensor& input, bool pivot, bool raises, bool has_info) {
  const Matrices a = matrices_to_pivot(call, input, pivot);
  const std::int64_t inner = std::min(a.rows(), a.columns());
  for (const std::int64_t i : raises&& inner > 0 ? a.unexcused() : Integers()) {
    const double least = linalg::singular_values(a[i].corner(a.rows(), inner)).back();
    if (least <= a.tolerance() * a[i].norm()) call.may_reject(Exemption::IllConditioned);
  }
  std::vector parts{a.part({a.rows(), a.columns()}), a.part({inner}, DType::Int32)};
  if (has_info) parts.push_back(a.part({}, DType::Int32));
  return judged_by(a, parts, [=](std::int64_t i, Results results) -> Flaw {
    const auto factors = unpack_lu(results[0], results[1]);
    if (!factors) return "a pivot names no row";
    if (has_info && results[2](0).real != first_zero_pivot(factors->u)) {
      return "info is not the first zero pivot";
    }
    return flaw_of_lu(a[i], *factors, a.tolerance());
  });
}

Outputs lu_factor(Call& call, const Tensor& a, bool pivot) {
  return factorise_packed(call, a, pivot, true, false);
}

Outputs lu_factor_ex(Call& call, const Tensor& a, bool pivot, bool check_errors) {
  return factorise_packed(call, a, pivot, check_errors, true);
}

Outputs lu_solve(Call& call, const Tensor& packed, const Tensor& pivots, const Tensor& b,
                 std::optional<bool> left, bool adjoint) {
  const Systems systems = plan_systems(packed, b, left.value_or(true), &call);
  require(pivots.dtype == DType::Int32, "the pivots are not int32");
  require(std::ranges::equal(pivots.shape, Sizes(packed.shape).first(packed.rank() - 1)),
          "there is not one pivot for each row");
  Shape shape = systems.given.batch();
  const std::int64_t size = shape.emplace_back(pivots.shape.back());
  const View rows = Operand(pivots).host_view().broadcast_to(shape);
  return solutions(systems, {}, [=, given = systems.given](std::int64_t i) {
    const Matrix own(size, 1, [&](auto row, auto /*column*/) {
      return Complex{static_cast<double>(rows.flat((i * size) + row).integer()), 0};
    });
    const auto factors = unpack_lu(given[i], own);
    if (!factors) leave_unspecified(Exemption::PivotValues);
    Factored a(factors->p * factors->l, factors->u);
    if (adjoint) a.product = a.product.adjoint();
    return a;
  });
}

}  // namespace

void define_lu(Registry& registry) {
  define(registry, "linalg_lu", "A pivot", lu);
  define(registry, "linalg_lu_factor", "A pivot", lu_factor);
  define(registry, "linalg_lu_factor_ex", "A|self pivot check_errors", lu_factor_ex);
  define(registry, "linalg_lu_solve", "LU|LU_data pivots|LU_pivots B|self left adjoint", lu_solve);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
