#include "reference_impl/core/matrix.hpp"

#include <algorithm>
#include <utility>

namespace atenfuzz::reference::linalg {

Matrix Matrix::identity(std::int64_t size) {
  return Matrix(size, size).unit_triangle(Triangle::Lower);
}

Matrix Matrix::diagonal(const Matrix& column) {
  return {column.rows(), column.rows(),
          [&](auto i, auto j) { return i == j ? column(i) : Complex{}; }};
}

Matrix Matrix::transposed() const {
  return {columns_, rows_, [&](auto i, auto j) { return (*this)(j, i); }};
}

Matrix Matrix::adjoint() const {
  return {columns_, rows_, [&](auto i, auto j) { return conjugate((*this)(j, i)); }};
}

Matrix Matrix::column(std::int64_t number) const {
  return {rows_, 1, [&](auto i, auto /*j*/) { return (*this)(i, number); }};
}

Matrix Matrix::corner(std::int64_t rows, std::int64_t columns) const {
  return {rows, columns, *this};
}

Matrix Matrix::triangle(Triangle which) const {
  return {rows_, columns_, [&](auto i, auto j) {
            return (which == Triangle::Lower ? i >= j : i <= j) ? (*this)(i, j) : Complex{};
          }};
}

Matrix Matrix::unit_triangle(Triangle which) const {
  Matrix result = triangle(which);
  for (std::int64_t i = 0; i < std::min(rows_, columns_); ++i) result(i, i) = {1, 0};
  return result;
}

Matrix Matrix::hermitian(Triangle which) const {
  const Matrix half = triangle(which);
  Matrix result = half + half.adjoint();
  for (std::int64_t i = 0; i < rows_; ++i) result(i, i) = {half(i, i).real, 0};
  return result;
}

double Matrix::norm() const {
  double norm = 0;
  for (const Complex element : elements_) norm = std::hypot(norm, modulus(element));
  return norm;
}

Complex Matrix::trace() const {
  Complex sum;
  for (std::int64_t i = 0; i < std::min(rows_, columns_); ++i) sum = sum + (*this)(i, i);
  return sum;
}

void Matrix::swap_rows(std::int64_t first, std::int64_t second) {
  for (std::int64_t j = 0; j < columns_; ++j) std::swap((*this)(first, j), (*this)(second, j));
}

Matrix operator+(const Matrix& a, const Matrix& b) {
  return {a.rows(), a.columns(), [&](auto i, auto j) { return a(i, j) + b(i, j); }};
}

Matrix operator-(const Matrix& a, const Matrix& b) {
  return {a.rows(), a.columns(), [&](auto i, auto j) { return a(i, j) - b(i, j); }};
}

Matrix operator*(const Matrix& a, const Matrix& b) {
  return {a.rows(), b.columns(), [&](auto i, auto j) {
            Complex sum;
            for (std::int64_t k = 0; k < a.columns(); ++k) sum = sum + (a(i, k) * b(k, j));
            return sum;
          }};
}

Matrix operator*(Complex factor, const Matrix& a) {
  return {a.rows(), a.columns(), [&](auto i, auto j) { return factor * a(i, j); }};
}

bool is_near(const Matrix& a, const Matrix& b, double bound) {
  const double distance = (a - b).norm();
  return std::isfinite(distance) && distance <= bound;
}

bool has_orthonormal_columns(const Matrix& a, double tolerance) {
  return is_near(a.adjoint() * a, Matrix::identity(a.columns()), tolerance);
}

}  // namespace atenfuzz::reference::linalg
