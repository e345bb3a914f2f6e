#include <utility>

#include "reference_impl/cuda/memory.hpp"
#include "reference_impl/cuda/status.cuh"

namespace atenfuzz::reference::cuda {
namespace {

/// What `cudaMalloc` promises.
constexpr std::size_t kAlignment = 256;

GpuPointer allocate_on_gpu(std::size_t size) {
  void* memory = nullptr;
  check_status(cudaMalloc(&memory, size), "allocate memory");
  return GpuPointer(static_cast<std::byte*>(memory));
}

}  // namespace

// Freeing fails only if the context is gone, which the next call reports.
void FreeOnGpu::operator()(std::byte* memory) const { succeeded(cudaFree(memory)); }

CallMemory::Block& CallMemory::spare_block() {
  thread_local Block spare;
  return spare;
}

CallMemory::~CallMemory() {
  if (block_.memory) spare_block() = std::move(block_);
}

void CallMemory::take_block() {
  // The caller may have changed GPUs since the last call.
  int gpu = 0;
  check_status(cudaGetDevice(&gpu), "find its GPU");
  Block& spare = spare_block();
  block_ = spare.memory && spare.gpu == gpu ? std::move(spare)
                                            : Block{allocate_on_gpu(kBlockBytes), gpu};
}

void* CallMemory::allocate(std::size_t size) {
  if (size == 0) return nullptr;
  if (size > kBlockBytes - used_) return large_buffers_.emplace_back(allocate_on_gpu(size)).get();
  if (!block_.memory) take_block();
  std::byte* buffer = block_.memory.get() + used_;
  used_ += (size + kAlignment - 1) / kAlignment * kAlignment;
  return buffer;
}

}  // namespace atenfuzz::reference::cuda
