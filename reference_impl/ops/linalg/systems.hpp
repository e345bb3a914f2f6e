// Systems of linear equations, however their matrix is given.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// `A · X = B`, or `X · A = B`, with both arguments broadcast to one batch.
struct Systems {
  Matrices given;  // A, or its factors
  Matrices b;
  bool is_left;
};

Systems plan_systems(const Tensor& given, const Tensor& b, bool is_left, Call* call = nullptr);

/// A matrix, as the factors that an operator solves with. Their sizes decide its backward error.
struct Factored {
  Matrix product;
  double size;
  double reach;  // the largest of the sizes of the factors and of their product

  explicit Factored(const Matrix& a) : product(a), size(a.norm()), reach(size) {}
  Factored(const Matrix& left, const Matrix& right)
      : product(left * right),
        size(left.norm() * right.norm()),
        reach(std::max({size, left.norm(), right.norm()})) {}
};

/// X, judged by its residual. `matrix` makes the A of each system.
Outputs solutions(const Systems& systems, const Telling& telling,
                  const std::function<Factored(std::int64_t number)>& matrix);

/// The inverses, judged in the same way.
Outputs inverses(const Matrices& given, const Telling& telling,
                 const std::function<Factored(std::int64_t number)>& matrix);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
