// Shapes and strides, in elements.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace atenfuzz::reference {

using Shape = std::vector<std::int64_t>;
using Strides = std::vector<std::int64_t>;
using Sizes = std::span<const std::int64_t>;

/// The number of elements. It saturates at INT64_MAX.
std::int64_t numel(Sizes shape);

/// Row-major strides, with an empty dimension counted as one, as PyTorch lays out a new tensor.
Strides contiguous_strides(Sizes shape);

/// Whether elements lie in row-major order with no gaps. An empty tensor is contiguous.
bool is_contiguous(Sizes shape, Sizes strides);

/// How many elements of storage lie from the first element to the last, both included. It
/// saturates at INT64_MAX.
std::int64_t extent(Sizes shape, Sizes strides);

/// False only if no two elements can share storage.
bool may_overlap(Sizes shape, Sizes strides);

/// The shape that both broadcast to, if there is one.
std::optional<Shape> broadcast(Sizes a, Sizes b);

}  // namespace atenfuzz::reference
