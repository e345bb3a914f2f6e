// How kernels see a tensor: a strided view of fixed size, which can be copied to a device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "reference_impl/core/element.hpp"
#include "reference_impl/core/limits.hpp"
#include "reference_impl/core/shape.hpp"

namespace atenfuzz::reference {

/// A position in a tensor. Coordinates past the tensor's rank are zero.
using Index = std::array<std::int64_t, kMaxRank>;

/// A shape, as the set of its indices in row-major order.
struct IndexSpace {
  int rank = 0;
  Index sizes{};

  IndexSpace() = default;
  explicit IndexSpace(Sizes shape) {
    for (const std::int64_t size : shape) sizes.at(rank++) = size;
  }

  ATENFUZZ_HOST_DEVICE std::int64_t count() const {
    std::int64_t count = 1;
    for (int dim = 0; dim < rank; ++dim) count *= sizes[dim];
    return count;
  }

  ATENFUZZ_HOST_DEVICE Index index(std::int64_t position) const {
    Index at{};
    for (int dim = rank - 1; dim > 0; --dim) {
      at[dim] = position % sizes[dim];
      position /= sizes[dim];
    }
    at[0] = position;
    return at;
  }

  ATENFUZZ_HOST_DEVICE std::int64_t position(const Index& at) const {
    std::int64_t position = 0;
    for (int dim = 0; dim < rank; ++dim) position = (position * sizes[dim]) + at[dim];
    return position;
  }

  /// Moves to the next index, without the divisions of `index`.
  ATENFUZZ_HOST_DEVICE void advance(Index& at) const {
    for (int dim = rank - 1; dim >= 0 && ++at[dim] == sizes[dim]; --dim) at[dim] = 0;
  }
};

ATENFUZZ_OUT_OF_LINE inline Element load_element(DType dtype, const std::byte* from) {
  return {load(dtype, from), 0, dtype};
}

/// The elements of a view along one dimension.
struct Line {
  const std::byte* data;
  DType dtype;
  std::int64_t size;
  std::int64_t step;  // in bytes

  ATENFUZZ_HOST_DEVICE Element operator[](std::int64_t i) const {
    return load_element(dtype, data + (i * step));
  }
};

struct View : IndexSpace {
  const std::byte* data = nullptr;
  DType dtype = DType::Float32;
  Index steps{};  // in bytes

  View() = default;
  View(const std::byte* data, DType dtype, Sizes shape, Sizes strides);

  ATENFUZZ_HOST_DEVICE const std::byte* address(const Index& at) const {
    std::int64_t offset = 0;
    for (int dim = 0; dim < rank; ++dim) offset += at[dim] * steps[dim];
    return data + offset;
  }

  ATENFUZZ_HOST_DEVICE Element operator[](const Index& at) const {
    return load_element(dtype, address(at));
  }

  /// The element at a row-major position.
  ATENFUZZ_HOST_DEVICE Element flat(std::int64_t position) const {
    return (*this)[index(position)];
  }

  /// The line through `at` along `dim`. A zero-dim view is a line of one element.
  ATENFUZZ_HOST_DEVICE Line line(Index at, int dim) const {
    at[dim] = 0;
    return {address(at), dtype, rank == 0 ? 1 : sizes[dim], steps[dim]};
  }

  /// Adds a last dimension.
  void append(std::int64_t size, std::int64_t step);

  /// The view with a dimension of size one before `dim`.
  [[nodiscard]] View unsqueeze(int dim) const;

  /// The view repeated to fill a shape that its own broadcasts to.
  [[nodiscard]] View broadcast_to(Sizes shape) const;
};

}  // namespace atenfuzz::reference
