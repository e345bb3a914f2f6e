#include "reference_impl/core/strided.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "reference_impl/core/refusal.hpp"

namespace atenfuzz::reference::strided {
namespace {

/// A stride that is never taken may be anything, even too large to compute with.
std::int64_t stride_of(const Tensor& tensor, int dim) {
  return tensor.shape[dim] > 1 && tensor.numel() > 0 ? tensor.strides[dim] : 0;
}

Tensor without(Tensor tensor, int dim) {
  tensor.shape.erase(tensor.shape.begin() + dim);
  tensor.strides.erase(tensor.strides.begin() + dim);
  return tensor;
}

Tensor with_last(Tensor tensor, std::int64_t size, std::int64_t stride) {
  tensor.shape.push_back(size);
  tensor.strides.push_back(stride);
  admit(tensor.shape);
  return tensor;
}

}  // namespace

Tensor zeros(DType dtype, const Shape& shape) {
  static constexpr std::array<std::byte, item_size(DType::Complex128)> kZero{};
  admit(shape);
  return {dtype, shape, Strides(shape.size()), {std::shared_ptr<void>(), kZero.data()}};
}

Tensor permute(const Tensor& tensor, Sizes order) {
  Tensor view = tensor;
  for (int dim = 0; dim < tensor.rank(); ++dim) {
    view.shape[dim] = tensor.shape[order[dim]];
    view.strides[dim] = tensor.strides[order[dim]];
  }
  return view;
}

Tensor transpose(const Tensor& tensor, int first, int second) {
  Tensor view = tensor;
  if (first == second) return view;
  std::swap(view.shape[first], view.shape[second]);
  std::swap(view.strides[first], view.strides[second]);
  return view;
}

Tensor narrow(const Tensor& tensor, int dim, std::int64_t start, std::int64_t length,
              std::int64_t step) {
  const std::int64_t stride = stride_of(tensor, dim);
  const std::int64_t skipped = length > 0 ? start * stride : 0;
  Tensor view = tensor;
  view.data = {tensor.data, tensor.data.get() + (skipped * item_size(tensor.dtype))};
  view.shape[dim] = length;
  view.strides[dim] = length > 1 ? step * stride : 0;
  return view;
}

Tensor select(const Tensor& tensor, int dim, std::int64_t index) {
  return without(narrow(tensor, dim, index, 1), dim);
}

Tensor unsqueeze(Tensor tensor, int dim) {
  tensor.shape.insert(tensor.shape.begin() + dim, 1);
  tensor.strides.insert(tensor.strides.begin() + dim, 0);
  admit(tensor.shape);
  return tensor;
}

Tensor diagonal(const Tensor& tensor, std::int64_t offset, int rows, int columns) {
  offset = std::clamp(offset, -tensor.shape[rows], tensor.shape[columns]);
  const std::int64_t top = std::max<std::int64_t>(-offset, 0);
  const std::int64_t left = std::max<std::int64_t>(offset, 0);
  const std::int64_t length = std::min(tensor.shape[rows] - top, tensor.shape[columns] - left);
  const Tensor square = narrow(narrow(tensor, rows, top, length), columns, left, length);
  return with_last(without(without(square, std::max(rows, columns)), std::min(rows, columns)),
                   length, square.strides[rows] + square.strides[columns]);
}

Tensor unfold(const Tensor& tensor, int dim, std::int64_t size, std::int64_t step) {
  const std::int64_t count = ((tensor.shape[dim] - size) / step) + 1;
  return with_last(narrow(tensor, dim, 0, count, step), size, stride_of(tensor, dim));
}

Tensor expand(const Tensor& tensor, const Shape& shape) {
  admit(shape);
  Tensor view = with_rank(tensor, static_cast<int>(shape.size()));
  for (int dim = 0; dim < view.rank(); ++dim) view.strides[dim] = stride_of(view, dim);
  view.shape = shape;
  return view;
}

Tensor with_rank(Tensor tensor, int rank) {
  while (tensor.rank() < rank) tensor = unsqueeze(std::move(tensor), 0);
  return tensor;
}

}  // namespace atenfuzz::reference::strided
