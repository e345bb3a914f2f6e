// The LDL decomposition, in the lower form of LAPACK's sytrf, and the solver that is given it.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "reference_impl/ops/linalg/systems.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Matrix mirror_of(const Matrix& a, bool hermitian) {
  return hermitian ? a.adjoint() : a.transposed();
}

/// The symmetric or Hermitian matrix that has these factors. D has blocks of one row or, where two
/// pivots are negative, of two. L is a product, for each block, of a swap of its last row with the
/// pivot's and of the columns below it. There is no matrix if a pivot names no row that is left.
std::optional<Factored> from_ldl(const Matrix& packed, const Matrix& pivots, bool hermitian) {
  const std::int64_t size = packed.rows();
  Matrix columns = Matrix::identity(size);  // of L, as rows
  Matrix d(size, size);
  for (std::int64_t first = 0, last = 0; first < size; first = last + 1) {
    const double pivot = pivots(first).real;
    last = pivot < 0 ? first + 1 : first;
    if (last == size || pivots(last).real != pivot) return std::nullopt;
    const double row = std::fabs(pivot) - 1;
    if (row < static_cast<double>(last) || row >= static_cast<double>(size)) return std::nullopt;
    columns.swap_rows(last, static_cast<std::int64_t>(row));
    d(first, last) = hermitian ? conjugate(packed(last, first)) : packed(last, first);
    d(last, first) = packed(last, first);
    for (std::int64_t k = first; k <= last; ++k) {
      d(k, k) = packed(k, k);
      for (std::int64_t i = last + 1; i < size; ++i) {
        for (std::int64_t j = 0; j < size; ++j) {
          columns(k, j) = columns(k, j) + (packed(i, k) * columns(i, j));
        }
      }
    }
  }
  const Matrix l = columns.transposed();
  return Factored(l * d, mirror_of(l, hermitian));
}

/// Counted from one, or zero if there is none.
double first_zero_block(const Matrix& packed, const Matrix& pivots) {
  for (std::int64_t i = 0; i < packed.rows(); ++i) {
    if (pivots(i).real > 0 && packed(i, i) == Complex{}) return static_cast<double>(i + 1);
  }
  return 0;
}

/// Bunch and Kaufman take two rows at once only where the element between them outweighs the
/// geometric mean of their diagonal. LAPACK's solver relies on that.
bool has_needless_block(const Matrix& packed, const Matrix& pivots) {
  // Their bound is (1 + sqrt(17)) / 8, times sqrt(2) for LAPACK's size of a complex number.
  constexpr double kMostDiagonal = 0.91;
  for (std::int64_t i = 0; i < packed.rows(); i += pivots(i).real < 0 ? 2 : 1) {
    if (pivots(i).real > 0) continue;
    const double diagonal = sqrt(modulus(packed(i, i))) * sqrt(modulus(packed(i + 1, i + 1)));
    if (diagonal >= kMostDiagonal * modulus(packed(i + 1, i))) return true;
  }
  return false;
}

Outputs factorise_indefinite(Call& call, const Tensor& self, bool hermitian, bool raises,
                             bool has_info) {
  const Matrices a = Matrices::square(self);
  for (std::int64_t i = 0; i < a.count(); ++i) {
    if (a[i] != mirror_of(a[i], hermitian)) leave_unspecified(Exemption::NotHermitian);
    if (raises && prospect_of_inverting(a[i], a.tolerance() * a[i].norm()) != Prospect::Succeeds) {
      call.may_reject(Exemption::IllConditioned);
    }
  }
  std::vector parts{a.part({a.rows(), a.rows()}), a.part({a.rows()}, DType::Int32)};
  if (has_info) parts.push_back(a.part({}, DType::Int32));
  return judged_by(a, parts, [=](std::int64_t i, Results results) -> Flaw {
    const std::optional<Factored> factors = from_ldl(results[0], results[1], hermitian);
    if (!factors) return "a pivot names no row";
    const double zero = first_zero_block(results[0], results[1]);
    if (raises && zero != 0) return "a zero pivot is not refused";
    if (has_info && results[2](0).real != zero) return "info is not the first zero pivot";
    return flaw_unless(is_near(factors->product, a[i], a.tolerance() * factors->size),
                       "the factors do not multiply to A");
  });
}

Outputs ldl_factor(Call& call, const Tensor& self, bool hermitian) {
  return factorise_indefinite(call, self, hermitian, true, false);
}

Outputs ldl_factor_ex(Call& call, const Tensor& self, bool hermitian, bool check_errors) {
  return factorise_indefinite(call, self, hermitian, check_errors, true);
}

Outputs ldl_solve(Call& /*call*/, const Tensor& packed, const Tensor& pivots, const Tensor& b,
                  bool hermitian) {
  const Systems systems = plan_systems(packed, b, true);
  require(category(pivots.dtype) == Category::Integer, "the pivots are not integers");
  require(std::ranges::equal(pivots.shape, Sizes(packed.shape).first(packed.rank() - 1)),
          "there is not one pivot for each row");
  const auto factored = [=](const Matrices& given, std::int64_t i) {
    Shape shape = given.batch();
    const std::int64_t size = shape.emplace_back(given.rows());
    const View rows = Operand(pivots).host_view().broadcast_to(shape);
    const Matrix own(size, 1, [&](auto row, auto /*column*/) {
      return Complex{static_cast<double>(rows.flat((i * size) + row).integer()), 0};
    });
    const Matrix factors = given[i];
    const std::optional<Factored> a = from_ldl(factors, own, hermitian);
    if (!a || has_needless_block(factors, own)) leave_unspecified(Exemption::PivotValues);
    for (std::int64_t k = 0; hermitian && k < size; ++k) {
      if (factors(k, k).imag != 0) leave_unspecified(Exemption::NotHermitian);
    }
    return *a;
  };
  // The pivots may be looked at even where there is nothing to solve for.
  const Matrices own(packed);
  for (std::int64_t i = 0; systems.b.count() == 0 && i < own.count(); ++i) factored(own, i);
  return solutions(systems, {},
                   [=, given = systems.given](std::int64_t i) { return factored(given, i); });
}

}  // namespace

void define_ldl(Registry& registry) {
  define(registry, "linalg_ldl_factor", "self hermitian", ldl_factor);
  define(registry, "linalg_ldl_factor_ex", "self hermitian check_errors", ldl_factor_ex);
  define(registry, "linalg_ldl_solve", "LD pivots B hermitian", ldl_solve);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
