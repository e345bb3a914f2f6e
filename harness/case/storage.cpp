#include "harness/case/storage.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace atenfuzz {
namespace {

/// Calls `copy(logical position, storage position, bytes)` for each run of elements.
template <class Copy>
void for_each_run(const Tensor& tensor, Copy copy) {
  const std::int64_t item = item_size(tensor.dtype);
  const std::int64_t total = std::ssize(tensor.data);
  if (total == 0) return;
  std::int64_t position = tensor.offset * item;
  if (!tensor.strides || reference::is_contiguous(tensor.shape, *tensor.strides)) {
    return copy(0, position, total);
  }
  const Strides& strides = *tensor.strides;
  Shape index(tensor.shape.size(), 0);
  for (std::int64_t logical = 0; logical < total; logical += item) {
    copy(logical, position, item);
    for (std::size_t dim = index.size(); dim-- > 0;) {
      if (++index[dim] < tensor.shape[dim]) {
        position += strides[dim] * item;
        break;
      }
      position -= strides[dim] * item * (tensor.shape[dim] - 1);
      index[dim] = 0;
    }
  }
}

/// Applies the tensor's lazy conjugation and negation to its values. Twice undoes it.
void apply_signs(Tensor& tensor) {
  for (std::int64_t i = 0, count = tensor.numel(); i < count; ++i) {
    Number value = tensor.at(i);
    if (tensor.conj) value.imag = -value.imag;
    if (tensor.neg) {
      const auto negated = -static_cast<std::uint64_t>(value.integer);
      value = {static_cast<std::int64_t>(negated), -value.real, -value.imag};
    }
    tensor.set(i, value);
  }
}

void copy_to_storage(const Tensor& tensor, std::byte* storage) {
  for_each_run(tensor, [&](std::int64_t logical, std::int64_t position, std::int64_t bytes) {
    std::memcpy(storage + position, &tensor.data[logical], bytes);
  });
}

}  // namespace

std::int64_t storage_bytes(DType dtype, Sizes shape, Sizes strides, std::int64_t offset) {
  const std::int64_t extent = reference::extent(shape, strides);
  if (extent > INT64_MAX - offset) return INT64_MAX;
  return reference::numel(std::array<std::int64_t, 2>{offset + extent, item_size(dtype)});
}

std::int64_t storage_bytes(const Tensor& tensor) {
  if (!tensor.strides && tensor.offset == 0) return tensor.numel() * item_size(tensor.dtype);
  if (tensor.strides)
    return storage_bytes(tensor.dtype, tensor.shape, *tensor.strides, tensor.offset);
  return storage_bytes(tensor.dtype, tensor.shape, tensor.actual_strides(), tensor.offset);
}

bool has_huge_gaps(const Tensor& tensor) {
  constexpr std::int64_t kHuge = std::int64_t{64} << 20;
  constexpr std::int64_t kFew = 4096;
  if (!tensor.strides && tensor.offset == 0) return false;
  const std::int64_t bytes = storage_bytes(tensor);
  return bytes > kHuge && tensor.numel() <= kFew && !tensor.may_share_storage();
}

Tensor with_small_gaps(const Tensor& tensor) {
  Tensor result = with_shape(tensor, tensor.shape);
  result.offset = std::min<std::int64_t>(tensor.offset, 1);
  return result;
}

Tensor stored_elements(const Tensor& tensor) {
  Tensor stored = tensor;
  if (tensor.conj || tensor.neg) apply_signs(stored);
  return {.dtype = tensor.dtype, .shape = tensor.shape, .data = std::move(stored.data)};
}

void write_to_storage(const Tensor& tensor, std::byte* storage) {
  if (!tensor.conj && !tensor.neg) return copy_to_storage(tensor, storage);
  Tensor stored = tensor;
  apply_signs(stored);
  copy_to_storage(stored, storage);
}

void read_from_storage(Tensor& tensor, const std::byte* storage) {
  tensor.data.resize(tensor.numel() * item_size(tensor.dtype));
  for_each_run(tensor, [&](std::int64_t logical, std::int64_t position, std::int64_t bytes) {
    std::memcpy(&tensor.data[logical], storage + position, bytes);
  });
  if (tensor.conj || tensor.neg) apply_signs(tensor);
}

void settle_overlap(Tensor& tensor) {
  if (!tensor.strides || !reference::may_overlap(tensor.shape, *tensor.strides)) return;
  std::vector<std::byte> storage(storage_bytes(tensor));
  write_to_storage(tensor, storage.data());
  read_from_storage(tensor, storage.data());
}

}  // namespace atenfuzz
