// The operators that are others of linear algebra, with their arguments or outputs rearranged.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/composite.hpp"
#include "reference_impl/ops/linalg/systems.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The square matrix whose rows are the first `leading` dimensions.
Tensor as_square_matrix(const Tensor& self, std::int64_t leading) {
  require(leading <= self.rank(), "self has too few dimensions");
  const std::int64_t rows = numel(Sizes(self.shape).first(leading));
  require(rows == numel(Sizes(self.shape).subspan(leading)), "a matrix is not square");
  return reshaped(self, {rows, rows});
}

Outputs tensorinv(Call& call, const Tensor& self, std::int64_t ind) {
  require(ind > 0, "ind is not positive");
  const Tensor matrix = as_square_matrix(self, ind);
  Shape shape = self.shape;
  std::ranges::rotate(shape, shape.begin() + ind);
  return reshaped(outputs_from(call, "linalg_inv", {matrix}), shape);
}

Outputs tensorsolve(Call& call, const Tensor& self, const Tensor& other,
                    const std::optional<Integers>& dims) {
  const Integers moved = dims.value_or(Integers());
  const DimSet is_moved = wrap_dims(moved, self.rank());
  Integers order;
  for (int dim = 0; dim < self.rank(); ++dim) {
    if (!is_moved[dim]) order.push_back(dim);
  }
  for (const std::int64_t dim : moved) order.push_back(wrap_dim(dim, self.rank()));
  const Tensor a = self.rank() == 0 ? self : strided::permute(self, order);
  const Tensor matrix = as_square_matrix(a, other.rank());
  require(other.numel() == matrix.shape[0], "B does not suit the matrix");
  // NumPy, too, reads a B of another shape as a vector.
  if (!std::ranges::equal(other.shape, Sizes(a.shape).first(other.rank()))) {
    call.may_reject(Exemption::UndocumentedCall);
  }
  return reshaped(outputs_from(call, "linalg_solve", {matrix, reshaped(other, {other.numel()})}),
                  Shape(a.shape.begin() + other.rank(), a.shape.end()));
}

/// It also returns a copy of the matrix of each system.
Outputs triangular_solve(Call& call, const Tensor& b, const Tensor& a, bool upper, bool transpose,
                         bool unitriangular) {
  Shape shape = plan_systems(a, b, true).given.batch();
  shape.insert(shape.end(), 2, a.shape.back());
  const Tensor used = transpose ? strided::transpose(a, a.rank() - 2, a.rank() - 1) : a;
  Outputs outputs = outputs_from(call, "linalg_solve_triangular",
                                 {used, b, upper != transpose, true, unitriangular});
  outputs.tensors.push_back(call.copy(call.view(a).broadcast_to(shape), shape));
  return outputs;
}

// The kernels that the public operators call. They keep the LU factors for the backward pass.

Outputs det_kernel(Call& call, const Tensor& a) {
  return with_auxiliary(outputs_from(call, "linalg_det", {a}), 1, {a.dtype, DType::Int32});
}

Outputs slogdet_kernel(Call& call, const Tensor& a) {
  return with_auxiliary(outputs_from(call, "linalg_slogdet", {a}), 2, {a.dtype, DType::Int32});
}

Outputs solve_kernel(Call& call, const Tensor& a, const Tensor& b, bool left, bool check_errors) {
  return with_auxiliary(outputs_from(call, "linalg_solve_ex", {a, b, left, check_errors}), 1,
                        {a.dtype, DType::Int32});
}

Outputs eigh_kernel(Call& call, const Tensor& a, const std::string& uplo, bool compute_v) {
  if (compute_v) return outputs_from(call, "linalg_eigh", {a, uplo});
  return with_auxiliary(outputs_from(call, "linalg_eigvalsh", {a, uplo}), 1, {a.dtype});
}

Outputs svd_kernel(Call& call, const Tensor& a, bool full_matrices, bool compute_uv,
                   const Unread<std::optional<std::string>>& driver) {
  if (compute_uv) return outputs_from(call, "linalg_svd", {a, full_matrices, driver.value});
  const Outputs values = outputs_from(call, "linalg_svdvals", {a, driver.value});
  return with_auxiliary(with_auxiliary(values, 0, {a.dtype}), 2, {a.dtype});
}

}  // namespace

void define_rearranged(Registry& registry) {
  define(registry, "linalg_tensorinv", "self ind", tensorinv);
  define(registry, "linalg_tensorsolve", "self other dims", tensorsolve);
  define(registry, "triangular_solve", "self A upper transpose unitriangular", triangular_solve);
  define(registry, "_linalg_det", "A", det_kernel);
  define(registry, "_linalg_slogdet", "A", slogdet_kernel);
  define(registry, "_linalg_solve_ex", "A B left check_errors", solve_kernel);
  define(registry, "_linalg_eigh", "A UPLO compute_v", eigh_kernel);
  define(registry, "_linalg_svd", "A full_matrices compute_uv driver", svd_kernel);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
