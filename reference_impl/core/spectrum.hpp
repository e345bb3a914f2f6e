// Singular values, and what follows from them, to within a few eps of the matrix's norm.
#pragma once

#include <vector>

#include "reference_impl/core/matrix.hpp"

namespace atenfuzz::reference::linalg {

/// Largest first.
std::vector<double> singular_values(const Matrix& a);

/// Smallest first.
std::vector<double> hermitian_eigenvalues(const Matrix& a);

/// It takes the singular values up to `cutoff` for zeros.
Matrix pseudo_inverse(const Matrix& a, double cutoff = 0);

/// A determinant, in a form that cannot overflow.
struct Determinant {
  Complex sign{1, 0};
  double log_modulus = 0;
};

Determinant determinant(Matrix a);

}  // namespace atenfuzz::reference::linalg
