// Dense complex matrices in double, on the host: what the checks of linear algebra compute with.
#pragma once

#include <cstdint>
#include <vector>

#include "reference_impl/core/complex.hpp"

namespace atenfuzz::reference::linalg {

enum class Triangle : std::uint8_t { Lower, Upper };

class Matrix {
 public:
  /// Zeros.
  Matrix(std::int64_t rows, std::int64_t columns)
      : rows_(rows), columns_(columns), elements_(rows * columns) {}

  /// Of the elements `Complex element(row, column)`.
  template <class Function>
  Matrix(std::int64_t rows, std::int64_t columns, const Function& element) : Matrix(rows, columns) {
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      elements_[i] = element(i / columns, i % columns);
    }
  }

  static Matrix identity(std::int64_t size);
  /// With the elements of a column on its diagonal.
  static Matrix diagonal(const Matrix& column);

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t columns() const { return columns_; }

  Complex& operator()(std::int64_t row, std::int64_t column = 0) {
    return elements_[(row * columns_) + column];
  }
  Complex operator()(std::int64_t row, std::int64_t column = 0) const {
    return elements_[(row * columns_) + column];
  }

  [[nodiscard]] Matrix transposed() const;
  [[nodiscard]] Matrix adjoint() const;
  [[nodiscard]] Matrix column(std::int64_t number) const;
  /// The block at the top left.
  [[nodiscard]] Matrix corner(std::int64_t rows, std::int64_t columns) const;
  /// With zeros outside the triangle, and for the second, ones on the diagonal.
  [[nodiscard]] Matrix triangle(Triangle which) const;
  [[nodiscard]] Matrix unit_triangle(Triangle which) const;
  /// The Hermitian matrix that has this triangle, but for the imaginary part of its diagonal.
  [[nodiscard]] Matrix hermitian(Triangle which) const;

  /// Frobenius's.
  [[nodiscard]] double norm() const;
  [[nodiscard]] Complex trace() const;

  void swap_rows(std::int64_t first, std::int64_t second);

  friend bool operator==(const Matrix&, const Matrix&) = default;

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  std::vector<Complex> elements_;
};

Matrix operator+(const Matrix& a, const Matrix& b);
Matrix operator-(const Matrix& a, const Matrix& b);
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix operator*(Complex factor, const Matrix& a);
// The overloads above would hide those on complex numbers.
using reference::operator+, reference::operator-, reference::operator*;

/// Whether the norm of their difference is within the bound. Nothing is near an infinity or a NaN.
bool is_near(const Matrix& a, const Matrix& b, double bound);
bool has_orthonormal_columns(const Matrix& a, double tolerance);

}  // namespace atenfuzz::reference::linalg
