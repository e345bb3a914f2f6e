// A tensor continued past its edges, of which padding, tiling and rolling each show a window.
#pragma once

#include <algorithm>
#include <cstdint>

#include "reference_impl/ops/call.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// What lies past an edge.
enum class Edge : std::uint8_t { Reflect, Replicate, Circular, Constant };

struct Extension {
  Edge edge;
  Index before{};  // where the tensor begins in the window
  Element constant{};

  /// The position in the tensor that one in the window shows. Only a constant has none, and then
  /// the result is out of range. A reflection is taken once.
  ATENFUZZ_HOST_DEVICE std::int64_t source(int dim, std::int64_t position,
                                           std::int64_t size) const {
    const std::int64_t i = position - before[dim];
    switch (edge) {
      case Edge::Reflect: return i < 0 ? -i : std::min(i, (2 * (size - 1)) - i);
      case Edge::Replicate: return std::clamp<std::int64_t>(i, 0, size - 1);
      case Edge::Circular: return ((i % size) + size) % size;
      default: return i;
    }
  }
};

/// The window of that shape, which has the tensor's rank.
ExpectedTensor window_on(Call& call, const Tensor& self, const Extension& extension, Shape shape);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
