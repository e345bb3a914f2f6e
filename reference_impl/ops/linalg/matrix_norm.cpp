// The norms of matrices.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The order of a norm: a name or a number.
using Order = std::variant<std::string, double>;

/// Of a matrix that has elements, unless the order is a name.
double norm_of(const Matrix& a, const Order& order) {
  if (order == Order("fro")) return a.norm();
  std::vector<double> sizes = linalg::singular_values(a);
  if (order == Order("nuc")) return std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const double p = std::get<double>(order);
  if (std::fabs(p) != 2) {
    const Matrix lines = std::isinf(p) ? a : a.transposed();
    sizes.assign(lines.rows(), 0);
    for (std::int64_t i = 0; i < lines.rows(); ++i) {
      for (std::int64_t j = 0; j < lines.columns(); ++j) sizes[i] += modulus(lines(i, j));
    }
  }
  return p > 0 ? std::ranges::max(sizes) : std::ranges::min(sizes);
}

Outputs matrix_norm(Call& call, const Tensor& self, const Order& order, const Integers& dim,
                    bool keepdim, std::optional<DType> dtype) {
  require(dim.size() == 2, "dim does not name a plane");
  const DimSet plane = wrap_dims(dim, self.rank());
  Integers dims;
  Shape kept_shape = self.shape;
  for (int own = 0; own < self.rank(); ++own) {
    if (plane[own]) {
      kept_shape[own] = 1;
    } else {
      dims.push_back(own);
    }
  }
  dims.insert(dims.end(), {wrap_dim(dim[0], self.rank()), wrap_dim(dim[1], self.rank())});
  const Matrices a(strided::permute(self, dims));
  if (dtype.value_or(self.dtype) != self.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  // In version 1, a complex dtype was the result's as well.
  if (dtype && is_complex(*dtype) && call.release() < Release{2, 0}) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  // The largest of no sizes is zero where it is not refused, and the least has no value.
  const bool lacks_sizes = std::holds_alternative<double>(order) && a.rows() * a.columns() == 0;
  if (lacks_sizes && std::get<double>(order) < 0) leave_unspecified(Exemption::UndocumentedCall);
  if (lacks_sizes) call.may_reject(Exemption::UndocumentedCall);
  ExpectedTensor norms = allocate(real_dtype(a.dtype()), keepdim ? kept_shape : a.batch());
  for (std::int64_t i = 0; i < a.count(); ++i) {
    const double norm = lacks_sizes ? 0 : norm_of(a[i], order);
    norms.elements[i] = expect(rounded(norms.dtype, norm, a.tolerance() * a[i].norm(), 1));
  }
  return outputs_of(std::move(norms));
}

Outputs named_matrix_norm(Call& call, const Tensor& self, const std::string& ord,
                          const Integers& dim, bool keepdim, std::optional<DType> dtype) {
  require(ord == "fro" || ord == "nuc", "ord is unknown");
  return matrix_norm(call, self, ord, dim, keepdim, dtype);
}

Outputs numbered_matrix_norm(Call& call, const Tensor& self, const Scalar& ord, const Integers& dim,
                             bool keepdim, std::optional<DType> dtype) {
  if (is_complex(ord.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const double p = unrounded(ord.item(), DType::Float64).real();
  require(std::fabs(p) == 1 || std::fabs(p) == 2 || std::isinf(p), "ord is unknown");
  return matrix_norm(call, self, p, dim, keepdim, dtype);
}

}  // namespace

void define_matrix_norm(Registry& registry) {
  define(registry, "linalg_matrix_norm", "self ord dim keepdim dtype", named_matrix_norm);
  define(registry, "linalg_matrix_norm", "self ord dim keepdim dtype", numbered_matrix_norm);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
