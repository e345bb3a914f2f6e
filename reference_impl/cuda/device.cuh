// The CUDA backend: inputs are copied to the GPU, and a kernel runs as one thread for each index.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "reference_impl/core/view.hpp"
#include "reference_impl/cuda/grid.hpp"

namespace atenfuzz::reference::cuda {

template <class Kernel>
__global__ void run_kernel(IndexSpace space, Kernel kernel) {
  run_thread(space, kernel, blockIdx.x, threadIdx.x);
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
    const unsigned blocks = block_count(space);
    // CUDA refuses a grid of no blocks.
    if (blocks > 0) run_kernel<<<blocks, kBlockSize>>>(space, kernel);
    finish();
  }

 private:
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
