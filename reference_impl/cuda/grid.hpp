// How a launch is divided into blocks of threads. It is plain C++, so that a host can test it.
#pragma once

#include <cstdint>

#include "reference_impl/core/view.hpp"

namespace atenfuzz::reference::cuda {

/// Small enough for a kernel that uses every register that a thread can have.
inline constexpr unsigned kBlockSize = 128;

/// Enough blocks for one thread at each index.
inline unsigned block_count(const IndexSpace& space) {
  return static_cast<unsigned>((space.count() + kBlockSize - 1) / kBlockSize);
}

/// What one thread does. The last block may have threads to spare.
template <class Kernel>
ATENFUZZ_HOST_DEVICE void run_thread(const IndexSpace& space, const Kernel& kernel, unsigned block,
                                     unsigned thread) {
  const std::int64_t position = (std::int64_t{block} * kBlockSize) + thread;
  if (position < space.count()) kernel(space.index(position), position);
}

}  // namespace atenfuzz::reference::cuda
