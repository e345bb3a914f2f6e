// The GPU memory of one call.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace atenfuzz::reference::cuda {

struct FreeOnGpu {
  void operator()(std::byte* memory) const;
};
using GpuPointer = std::unique_ptr<std::byte, FreeOnGpu>;

/// `cudaMalloc` and `cudaFree` can take far longer than a small call's kernels. So small buffers
/// are cut from one block, which the thread keeps for its next call.
class CallMemory {
 public:
  static constexpr std::size_t kBlockBytes = std::size_t{1} << 20;

  CallMemory() = default;
  CallMemory(const CallMemory&) = delete;
  CallMemory& operator=(const CallMemory&) = delete;
  ~CallMemory();

  /// Memory that lasts as long as this object, aligned for any type. It is null if `size` is zero.
  void* allocate(std::size_t size);

 private:
  struct Block {
    GpuPointer memory;
    int gpu = 0;
  };

  static Block& spare_block();
  void take_block();

  Block block_;
  std::size_t used_ = 0;
  std::vector<GpuPointer> large_buffers_;
};

}  // namespace atenfuzz::reference::cuda
