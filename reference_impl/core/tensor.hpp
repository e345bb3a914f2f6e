// A strided tensor in host memory, as callers hand it to the reference.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "reference_impl/core/dtype.hpp"
#include "reference_impl/core/shape.hpp"

namespace atenfuzz::reference {

struct Tensor {
  DType dtype = DType::Float32;
  Shape shape;
  Strides strides;
  /// The element at index zero. The reference never writes through it.
  std::shared_ptr<const std::byte> data;
  /// False for borrowed storage, such as a NumPy array's, which `out=` cannot grow.
  bool resizable = true;
  /// How many elements of storage come before `data`.
  std::int64_t storage_offset = 0;

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] std::int64_t numel() const { return reference::numel(shape); }
};

/// Whether the stretches of memory that the two span meet.
inline bool may_share_memory(const Tensor& a, const Tensor& b) {
  const auto begins_before_end = [](const Tensor& first, const Tensor& second) {
    const std::int64_t bytes = extent(second.shape, second.strides) * item_size(second.dtype);
    return bytes > 0 && std::less()(first.data.get(), second.data.get() + bytes);
  };
  return begins_before_end(a, b) && begins_before_end(b, a);
}

}  // namespace atenfuzz::reference
