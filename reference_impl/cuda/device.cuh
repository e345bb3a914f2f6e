// The CUDA backend: inputs are copied to the GPU, and a kernel runs as one thread for each index.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <span>
#include <vector>

#include "reference_impl/core/view.hpp"
#include "reference_impl/cuda/grid.hpp"
#include "reference_impl/cuda/memory.hpp"

namespace atenfuzz::reference::cuda {

template <class Kernel>
__global__ void run_kernel(IndexSpace space, Kernel kernel) {
  run_thread(space, kernel, blockIdx.x, threadIdx.x);
}

/// Runs the kernels of one call, with the members that `cpu::Device` describes. It touches the GPU
/// only when used. It throws `std::bad_alloc` if the GPU's memory runs out, and
/// `std::runtime_error` if CUDA fails in any other way.
class Device {
 public:
  template <class T>
  const T* input(std::span<const T> items) {
    return static_cast<const T*>(upload(std::as_bytes(items)));
  }

  template <class T>
  T* output(std::span<T> items) {
    void* memory = memory_.allocate(items.size_bytes());
    downloads_.push_back({memory, std::as_writable_bytes(items)});
    return static_cast<T*>(memory);
  }

  template <class Kernel>
  void launch(const IndexSpace& space, const Kernel& kernel) {
    cudaLaunchConfig_t grid{};
    grid.gridDim = dim3(block_count(space));
    grid.blockDim = dim3(kBlockSize);
    // CUDA refuses a grid of no blocks.
    if (grid.gridDim.x == 0) return;
    // Not `<<<...>>>`, whose status comes from `cudaGetLastError` and may be an earlier call's.
    finish(cudaLaunchKernelEx(&grid, run_kernel<Kernel>, space, kernel));
  }

 private:
  struct Download {
    const void* from;
    std::span<std::byte> to;
  };

  const void* upload(std::span<const std::byte> bytes);
  void finish(cudaError_t launch_status);

  CallMemory memory_;
  std::vector<Download> downloads_;
};

}  // namespace atenfuzz::reference::cuda
