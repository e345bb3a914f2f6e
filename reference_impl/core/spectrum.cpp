#include "reference_impl/core/spectrum.hpp"

#include <algorithm>
#include <functional>

namespace atenfuzz::reference::linalg {
namespace {

/// `A · rotation`, where the rotation is unitary and makes the columns orthogonal. Their norms are
/// then the singular values.
struct Orthogonalised {
  Matrix product;
  Matrix rotation;

  /// By Jacobi's method, which turns one pair of columns at a time.
  explicit Orthogonalised(const Matrix& a) : product(a), rotation(Matrix::identity(a.columns())) {
    constexpr int kMaxSweeps = 60;
    const double negligible = DBL_EPSILON * DBL_EPSILON * a.norm();
    bool has_turned = true;
    for (int sweep = 0; has_turned && sweep < kMaxSweeps; ++sweep) {
      has_turned = false;
      for (std::int64_t p = 0; p < a.columns(); ++p) {
        for (std::int64_t q = 0; q < p; ++q) has_turned |= turn(p, q, negligible);
      }
    }
  }

 private:
  bool turn(std::int64_t p, std::int64_t q, double negligible) {
    double p_square = 0;
    double q_square = 0;
    Complex overlap;
    for (std::int64_t i = 0; i < product.rows(); ++i) {
      p_square += (conjugate(product(i, p)) * product(i, p)).real;
      q_square += (conjugate(product(i, q)) * product(i, q)).real;
      overlap = overlap + (conjugate(product(i, p)) * product(i, q));
    }
    const double size = modulus(overlap);
    if (sqrt(std::min(p_square, q_square)) <= negligible ||
        size <= 2 * DBL_EPSILON * sqrt(p_square) * sqrt(q_square)) {
      return false;
    }
    const double angle = std::atan(2 * size / (q_square - p_square)) / 2;
    const double cosine = cos(angle);
    const Complex sine = sin(angle) * (overlap / size);
    for (Matrix* matrix : {&product, &rotation}) {
      for (std::int64_t i = 0; i < matrix->rows(); ++i) {
        const Complex x = (*matrix)(i, p);
        const Complex y = (*matrix)(i, q);
        (*matrix)(i, p) = (cosine * x) - (conjugate(sine) * y);
        (*matrix)(i, q) = (sine * x) + (cosine * y);
      }
    }
    return true;
  }
};

}  // namespace

std::vector<double> singular_values(const Matrix& a) {
  const Matrix columns = Orthogonalised(a.rows() < a.columns() ? a.adjoint() : a).product;
  std::vector<double> values(columns.columns());
  for (std::int64_t j = 0; j < columns.columns(); ++j) values[j] = columns.column(j).norm();
  std::ranges::sort(values, std::greater());
  return values;
}

std::vector<double> hermitian_eigenvalues(const Matrix& a) {
  // A shift that makes them all positive makes them singular values.
  const double shift = a.norm();
  std::vector<double> values =
      singular_values(a + (Complex{shift, 0} * Matrix::identity(a.rows())));
  for (double& value : values) value -= shift;
  std::ranges::reverse(values);
  return values;
}

Matrix pseudo_inverse(const Matrix& a, double cutoff) {
  if (a.rows() < a.columns()) return pseudo_inverse(a.adjoint(), cutoff).adjoint();
  const Orthogonalised parts(a);
  Matrix weights(a.columns(), 1);
  for (std::int64_t j = 0; j < a.columns(); ++j) {
    const double value = parts.product.column(j).norm();
    if (value > cutoff) weights(j) = {1 / (value * value), 0};
  }
  return parts.rotation * Matrix::diagonal(weights) * parts.product.adjoint();
}

Determinant determinant(Matrix a) {
  Determinant result;
  for (std::int64_t k = 0; k < a.rows(); ++k) {
    std::int64_t best = k;
    for (std::int64_t i = k; i < a.rows(); ++i) {
      if (modulus(a(i, k)) > modulus(a(best, k))) best = i;
    }
    a.swap_rows(k, best);
    const double size = modulus(a(k, k));
    if (size == 0) return {{}, -HUGE_VAL};
    result = {result.sign * a(k, k) / (best == k ? size : -size), result.log_modulus + log(size)};
    for (std::int64_t i = k + 1; i < a.rows(); ++i) {
      const Complex multiple = a(i, k) / a(k, k);
      for (std::int64_t j = k; j < a.columns(); ++j) a(i, j) = a(i, j) - (multiple * a(k, j));
    }
  }
  return result;
}

}  // namespace atenfuzz::reference::linalg
