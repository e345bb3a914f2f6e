#include "reference_impl/tests/emulated/gpu_memory.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <iterator>

namespace atenfuzz::emulated {
namespace {

/// Free in both processes, since it is below what Linux and the harness's sandbox choose.
constexpr std::uintptr_t kFirstAddress = std::uintptr_t{0x1800} << 32;
constexpr std::size_t kAddressRange = std::size_t{64} << 30;
constexpr std::size_t kGranularity = 256;

void* address_at(std::uintptr_t offset) {
  return reinterpret_cast<void*>(kFirstAddress + offset);  // NOLINT(performance-no-int-to-ptr)
}

std::uintptr_t offset_of(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - kFirstAddress;
}

void map_gpu_addresses(int file, int protection) {
  insist(mmap(address_at(0), kAddressRange, protection, MAP_SHARED, file, 0) == address_at(0),
         "map the GPU's addresses");
}

std::byte* size_and_map(int file) {
  insist(ftruncate(file, kAddressRange) == 0, "make the GPU's memory");
  void* view = mmap(nullptr, kAddressRange, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  insist(view != MAP_FAILED, "map the GPU's memory");
  return static_cast<std::byte*>(view);
}

}  // namespace

GpuMemory::GpuMemory(std::size_t capacity)
    : file_(static_cast<int>(syscall(SYS_memfd_create, "emulated GPU", 0))),
      host_view_(size_and_map(file_.get())),
      available_(std::min(capacity, kAddressRange)) {
  map_gpu_addresses(file_.get(), PROT_NONE);
}

void GpuMemory::map_for_kernels(int file) { map_gpu_addresses(file, PROT_READ | PROT_WRITE); }

bool GpuMemory::is_gpu_address(const void* address) { return offset_of(address) < kAddressRange; }

void* GpuMemory::allocate(std::size_t size) {
  if (size > available_) return nullptr;
  std::uintptr_t offset = 0;
  for (const auto& [taken, taken_size] : sizes_by_offset_) {
    if (taken - offset >= size) break;
    offset = taken + ((taken_size + kGranularity - 1) / kGranularity * kGranularity);
  }
  if (size > kAddressRange - offset) return nullptr;
  sizes_by_offset_[offset] = size;
  available_ -= size;
  std::fill_n(host_view_ + offset, size, kPoison);
  return address_at(offset);
}

bool GpuMemory::release(void* memory) {
  const auto allocation = sizes_by_offset_.extract(offset_of(memory));
  if (allocation) available_ += allocation.mapped();
  return !allocation.empty();
}

std::byte* GpuMemory::for_copy(const void* memory, std::size_t size) const {
  const std::uintptr_t offset = offset_of(memory);
  const auto next = sizes_by_offset_.upper_bound(offset);
  if (next == sizes_by_offset_.begin()) return nullptr;
  const auto& [start, length] = *std::prev(next);
  return size <= length && offset - start <= length - size ? host_view_ + offset : nullptr;
}

}  // namespace atenfuzz::emulated
