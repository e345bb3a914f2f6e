// Turns views into outputs, for the operators that only move data.
#pragma once

#include <algorithm>
#include <cstdint>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

inline ExpectedTensor contents(Call& call, const Tensor& view) {
  return call.copy(call.view(view), view.shape);
}

inline Outputs contents(Call& call, const Tensors& views) {
  std::int64_t total = 0;
  for (const Tensor& view : views) total += view.numel();
  if (total > kMaxElements) decline("an output has too many elements");
  Outputs outputs;
  for (const Tensor& view : views) outputs.tensors.push_back(contents(call, view));
  return outputs;
}

/// The dimension that `dim` names, for an operator that has no meaning for a zero-dim tensor.
inline int existing_dim(const Tensor& self, std::int64_t dim) {
  require(self.rank() > 0, "self is zero-dim");
  return wrap_dim(dim, self.rank());
}

/// A bound of a Python slice, as a position from zero to `size`.
inline std::int64_t slice_bound(std::int64_t bound, std::int64_t size) {
  return std::clamp<std::int64_t>(bound < 0 ? bound + size : bound, 0, size);
}

/// A Python number that fills part of a tensor. Only that part is open if it does not fit.
inline Element fill_element(Call& call, const Element& number, DType dtype) {
  if (fits(number, dtype)) return cast(number, dtype);
  call.may_reject(Exemption::ScalarOutOfRange);
  return unspecified(dtype, Exemption::ScalarOutOfRange);
}

inline void require_sizes(Sizes shape) {
  for (const std::int64_t size : shape) require(size >= 0, "a size is negative");
}

/// The tensor with at least one, two or three dimensions. The third is added last.
inline Tensor at_least(int rank, const Tensor& tensor) {
  if (rank == 3 && tensor.rank() < 3) return strided::unsqueeze(strided::with_rank(tensor, 2), 2);
  return strided::with_rank(tensor, rank);
}

inline Tensors at_least(int rank, Tensors tensors) {
  for (Tensor& tensor : tensors) tensor = at_least(rank, tensor);
  return tensors;
}

/// The vectors, each spread along its own dimension of their common grid.
Tensors grids_of(const Tensors& vectors);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
