// The CUDA backend: inputs are copied to the GPU, and a kernel runs as one thread for each index.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "reference_impl/core/view.hpp"

namespace atenfuzz::reference::cuda {

template <class Kernel>
__global__ void run_kernel(IndexSpace space, Kernel kernel) {
  const std::int64_t position = (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (position < space.count()) kernel(space.index(position), position);
}

/// Runs the kernels of one call, with the members that `cpu::Device` describes. It touches the GPU
/// only when used, and throws `std::runtime_error` if CUDA fails.
class Device {
 public:
  template <class T>
  const T* input(std::span<const T> items) {
    return static_cast<const T*>(upload(std::as_bytes(items)));
  }

  template <class T>
  T* output(std::span<T> items) {
    void* memory = allocate(items.size_bytes());
    downloads_.push_back({memory, std::as_writable_bytes(items)});
    return static_cast<T*>(memory);
  }

  template <class Kernel>
  void launch(const IndexSpace& space, const Kernel& kernel) {
    const auto blocks = static_cast<unsigned>((space.count() + kBlockSize - 1) / kBlockSize);
    // CUDA refuses a grid of no blocks.
    if (blocks > 0) run_kernel<<<blocks, kBlockSize>>>(space, kernel);
    finish();
  }

 private:
  /// Small enough for a kernel that uses every register that a thread can have.
  static constexpr int kBlockSize = 128;

  struct Free {
    void operator()(void* memory) const;
  };
  struct Download {
    const void* from;
    std::span<std::byte> to;
  };

  void* allocate(std::size_t size);
  const void* upload(std::span<const std::byte> bytes);
  void finish();

  std::vector<std::unique_ptr<void, Free>> allocations_;
  std::vector<Download> downloads_;
};

}  // namespace atenfuzz::reference::cuda
