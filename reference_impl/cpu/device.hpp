// The CPU backend: kernels run in a loop, on the caller's own memory.
#pragma once

#include <cstdint>
#include <span>

#include "reference_impl/core/view.hpp"

namespace atenfuzz::reference::cpu {

/// Runs the kernels of one call. `cuda::Device` has the same members.
class Device {
 public:
  /// Where kernels can read the items, for as long as both they and the device live.
  template <class T>
  const T* input(std::span<const T> items) {
    return items.data();
  }

  /// Where the next kernel can write the items. It must write them all.
  template <class T>
  T* output(std::span<T> items) {
    return items.data();
  }

  /// Calls `kernel(index, position)` for each index of the space, in no promised order, and
  /// returns when the outputs have arrived.
  template <class Kernel>
  void launch(const IndexSpace& space, const Kernel& kernel) {
    const std::int64_t count = space.count();
    Index at{};
    for (std::int64_t position = 0; position < count; ++position, space.advance(at)) {
      kernel(at, position);
    }
  }
};

}  // namespace atenfuzz::reference::cpu
