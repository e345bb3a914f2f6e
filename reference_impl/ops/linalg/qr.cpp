// linalg_qr. The factors are not unique, so they are checked by their structure and residual.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// One matrix of a batch, in host memory.
class Matrix {
 public:
  Matrix(const View& batch, std::int64_t number)
      : rows(batch.sizes[batch.rank - 2]),
        columns(batch.sizes[batch.rank - 1]),
        batch_(batch),
        first_(number * rows * columns) {}

  Complex operator()(std::int64_t row, std::int64_t column) const {
    return batch_.flat(first_ + (row * columns) + column).complex();
  }

  /// The inner product of two columns.
  [[nodiscard]] Complex gram(std::int64_t i, std::int64_t j) const {
    Complex sum;
    for (std::int64_t k = 0; k < rows; ++k) sum = sum + (conjugate((*this)(k, i)) * (*this)(k, j));
    return sum;
  }

  [[nodiscard]] double column_norm(std::int64_t j) const {
    double norm = 0;
    for (std::int64_t k = 0; k < rows; ++k) norm = std::hypot(norm, modulus((*this)(k, j)));
    return norm;
  }

  std::int64_t rows;
  std::int64_t columns;

 private:
  View batch_;
  std::int64_t first_;
};

/// Written so that a NaN is not within any bound.
bool is_within(Complex difference, double bound) { return modulus(difference) <= bound; }

/// The property that one factorisation lacks, if any. Householder's method is backward stable
/// column by column, with a relative error of a small multiple of m · n · eps.
std::optional<std::string_view> broken_property(const Matrix& a, const std::optional<Matrix>& q,
                                                const Matrix& r, DType dtype) {
  const double tolerance = 8 * static_cast<double>((a.rows * a.columns) + 2) * epsilon(dtype);
  const auto size = [&](std::int64_t j) { return a.column_norm(j) + smallest_normal(dtype); };
  for (std::int64_t j = 0; j < a.columns; ++j) {
    if (j < r.rows && r(j, j).imag != 0) return "the diagonal of R is not real";
    // Without Q, what can be checked is that R has the Gram matrix of A.
    for (std::int64_t i = 0; !q && i <= j; ++i) {
      const double bound = 2 * tolerance * (size(i) * size(j) + DBL_MIN);
      if (!is_within(r.gram(i, j) - a.gram(i, j), bound)) return "R is not a factor of A";
    }
    const double bound = tolerance * size(j);
    for (std::int64_t i = 0; q && i < a.rows; ++i) {
      Complex residual = a(i, j);
      for (std::int64_t k = 0; k < r.rows; ++k) residual = residual - ((*q)(i, k) * r(k, j));
      if (!is_within(residual, bound)) return "Q times R is not A";
    }
  }
  for (std::int64_t j = 0; q && j < q->columns; ++j) {
    for (std::int64_t i = 0; i <= j; ++i) {
      if (!is_within((i == j ? -1 : 0) + q->gram(i, j), tolerance)) return "Q is not orthonormal";
    }
  }
  return std::nullopt;
}

std::optional<Violation> check_factors(const View& input, std::int64_t batch_size, bool has_q,
                                       std::span<const Tensor> factors) {
  for (std::int64_t number = 0; number < batch_size; ++number) {
    std::optional<Matrix> q;
    if (has_q) q.emplace(Operand(factors[0]).host_view(), number);
    const Matrix r(Operand(factors[1]).host_view(), number);
    if (const auto rule = broken_property({input, number}, q, r, input.dtype)) {
      return Violation{*rule, "matrix " + std::to_string(number)};
    }
  }
  return std::nullopt;
}

void check_entries(const View& input) {
  const double largest =
      sqrt(float_format(input.dtype).largest / static_cast<double>(kMaxElements));
  bool may_overflow = false;
  for (std::int64_t i = 0; i < input.count(); ++i) {
    if (!input.flat(i).is_finite()) leave_unspecified(Exemption::NonFiniteLinearAlgebra);
    may_overflow = may_overflow || input.flat(i).magnitude() > largest;
  }
  if (may_overflow) leave_unspecified(Exemption::IntermediateOverflow);
}

/// A factor whose elements are left to the check, except for zeros below the diagonal of R.
ExpectedTensor checked_factor(Call& call, ExpectedTensor factor, bool is_triangular) {
  const IndexSpace space(factor.shape);
  Expectation* const elements = call.device().output(std::span(factor.elements));
  call.device().launch(
      space, ATENFUZZ_KERNEL(const Index& at, std::int64_t position) {
        const bool is_zero = is_triangular && at[space.rank - 2] > at[space.rank - 1];
        elements[position] = {
            {}, 0, is_zero ? Expectation::Kind::Exact : Expectation::Kind::Checked};
      });
  return factor;
}

Outputs qr(Call& call, const Tensor& a, const std::string& mode) {
  require(a.rank() >= 2, "A is not a matrix or a batch of them");
  require(mode == "reduced" || mode == "complete" || mode == "r", "mode is unknown");
  if (is_integral(a.dtype) || item_size(a.dtype) < 4) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  const Sizes batch = Sizes(a.shape).first(a.rank() - 2);
  const std::int64_t rows = a.shape[a.rank() - 2];
  const std::int64_t columns = a.shape.back();
  const std::int64_t inner = mode == "complete" ? rows : std::min(rows, columns);
  const auto factor = [&](std::int64_t height, std::int64_t width) {
    Shape shape(batch.begin(), batch.end());
    shape.insert(shape.end(), {height, width});
    return allocate(a.dtype, std::move(shape), rows * std::max(rows, columns));
  };
  const bool has_q = mode != "r";
  Outputs outputs =
      outputs_of(checked_factor(call, has_q ? factor(rows, inner) : allocate(a.dtype, {0}), false),
                 checked_factor(call, factor(inner, columns), true));

  const View input = Operand(a).host_view();
  check_entries(input);
  if (!outputs.tensors[0].elements.empty() || !outputs.tensors[1].elements.empty()) {
    outputs.check = [input, batch_size = numel(batch), has_q](std::span<const Tensor> actual) {
      return check_factors(input, batch_size, has_q, actual);
    };
  }
  return outputs;
}

}  // namespace

void define_qr(Registry& registry) { define(registry, "linalg_qr", "A|self mode", qr); }

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
