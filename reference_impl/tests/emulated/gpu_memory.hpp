// The emulated GPU's memory: a file that only the GPU's process maps at the addresses which
// `cudaMalloc` gives. The host faults if it follows such a pointer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

#include "reference_impl/tests/emulated/system.hpp"

namespace atenfuzz::emulated {

/// Made once and never destroyed, like a primary context.
class GpuMemory {
 public:
  /// Fills fresh memory, so that an output which a kernel does not write is not zero by luck.
  static constexpr std::byte kPoison{0xA5};

  explicit GpuMemory(std::size_t capacity);

  /// Null if the capacity would be passed.
  void* allocate(std::size_t size);
  /// False unless `allocate` gave this pointer.
  bool release(void* memory);

  /// Where the host can reach these bytes to copy them. Null unless one allocation holds them all.
  std::byte* for_copy(const void* memory, std::size_t size) const;
  static bool is_gpu_address(const void* address);

  int file() const { return file_.get(); }
  /// For the GPU's process.
  static void map_for_kernels(int file);

 private:
  FileDescriptor file_;
  std::byte* host_view_;
  std::size_t available_;
  std::map<std::uintptr_t, std::size_t> sizes_by_offset_;
};

}  // namespace atenfuzz::emulated
