#include "harness/case/tensor.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace atenfuzz {
namespace {

/// Strides for `shape` that are in the order of `old_strides`, with a gap wherever those have one.
Strides similar_strides(Sizes old_shape, Sizes old_strides, Sizes shape) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t dim) { return old_strides[dim]; });
  Strides strides(shape.size(), 0);
  std::int64_t old_dense = 1;
  std::int64_t dense = 1;
  for (const std::size_t dim : order) {
    if (old_strides[dim] == 0) continue;
    strides[dim] = old_strides[dim] > old_dense && dense < INT64_MAX ? dense + 1 : dense;
    old_dense =
        reference::numel(Shape{old_strides[dim], std::max<std::int64_t>(old_shape[dim], 1)});
    dense = reference::numel(Shape{strides[dim], std::max<std::int64_t>(shape[dim], 1)});
  }
  return strides;
}

}  // namespace

Tensor Tensor::zeros(DType dtype, Shape shape) {
  Tensor tensor{.dtype = dtype, .shape = std::move(shape)};
  tensor.data.resize(tensor.numel() * item_size(dtype));
  return tensor;
}

bool Tensor::is_zeros() const {
  return std::ranges::all_of(data, [](std::byte byte) { return byte == std::byte{}; });
}

bool Tensor::is_sound() const {
  return std::ranges::all_of(shape, [](std::int64_t size) { return size >= 0; }) &&
         (!strides || strides->size() == shape.size()) &&
         numel() == std::ssize(data) / item_size(dtype);
}

bool Tensor::may_share_storage() const {
  return !alias.empty() || (strides && reference::may_overlap(shape, *strides));
}

Strides Tensor::actual_strides() const {
  if (strides) return *strides;
  if (origin == Origin::NumPy && numel() == 0) return Strides(shape.size(), 0);
  return reference::contiguous_strides(shape);
}

bool numpy_has(DType dtype) { return dtype <= DType::UInt64 && dtype != DType::BFloat16; }

Number number_of(DType dtype, double value) {
  if (!is_integral(dtype)) return {.real = value};
  return {.integer = std::fabs(value) < 0x1p63 ? static_cast<std::int64_t>(value) : 0};
}

std::int64_t volume_of(Shape shape) {
  std::erase(shape, 0);
  return reference::numel(shape);
}

double real_part(DType dtype, const Number& number) {
  return is_integral(dtype) ? static_cast<double>(number.integer) : number.real;
}

Tensor as_zero_dim(const Value& number) {
  const auto make = [](DType dtype, const Number& value) {
    Tensor tensor = Tensor::zeros(dtype, {});
    tensor.set(0, value);
    return tensor;
  };
  if (const auto* flag = number.get_if<bool>()) {
    return make(DType::Bool, {.integer = *flag ? 1 : 0});
  }
  if (const auto* integer = number.get_if<std::int64_t>()) {
    return make(DType::Int64, {.integer = *integer});
  }
  if (const auto* real = number.get_if<double>()) return make(DType::Float64, {.real = *real});
  const auto [real, imag] = number.as<Complex>();
  return make(DType::Complex128, {.real = real, .imag = imag});
}

Tensor with_dtype(const Tensor& tensor, DType dtype) {
  Tensor result = tensor;
  result.dtype = dtype;
  result.data.resize(tensor.numel() * item_size(dtype));
  const bool same_kind = is_integral(dtype) == is_integral(tensor.dtype);
  for (std::int64_t i = 0, count = tensor.numel(); i < count; ++i) {
    const Number value = tensor.at(i);
    result.set(i, same_kind ? value : number_of(dtype, real_part(tensor.dtype, value)));
  }
  if (!numpy_has(dtype)) result.origin = Origin::Torch;
  result.conj = tensor.conj && is_complex(dtype);
  result.neg = tensor.neg && !is_integral(dtype);
  result.requires_grad = tensor.requires_grad && !is_integral(dtype);
  return result;
}

Tensor with_shape(const Tensor& tensor, Shape shape) {
  Tensor result = tensor;
  result.shape = std::move(shape);
  result.data.resize(result.numel() * item_size(tensor.dtype));
  for (std::size_t i = tensor.data.size(); i < result.data.size() && !tensor.data.empty(); ++i) {
    result.data[i] = result.data[i - tensor.data.size()];
  }
  result.strides.reset();
  if (tensor.strides && result.rank() == tensor.rank()) {
    result.strides = similar_strides(tensor.shape, *tensor.strides, result.shape);
  }
  return result;
}

Tensor with_elements(const Tensor& tensor, std::int64_t size) {
  Shape shape = tensor.shape;
  std::ranges::replace(shape, 0, size);
  return tensor.numel() == 0 ? with_shape(tensor, std::move(shape)) : tensor;
}

Tensor with_plain_layout(const Tensor& tensor) {
  return {.dtype = tensor.dtype,
          .shape = tensor.shape,
          .data = tensor.data,
          .requires_grad = tensor.requires_grad};
}

}  // namespace atenfuzz
