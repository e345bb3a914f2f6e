// Part of the adapter: moves storage to a device and back, so that a view of it has the same
// strides and offset on either side. Only plain copies of bytes are used, since the device's
// strided copy is among the things under test.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "adapter_device_memory.hpp"

namespace atenfuzz::adapter {

/// A larger storage may be an address range that is mostly untouched, and must stay so.
inline constexpr std::int64_t kMostCopiedWhole = 64 << 20;

/// Where a view's elements lie, if they are few. One that does not fit its storage has none.
inline std::optional<std::vector<ByteRange>> ranges_of(const Tensor& view) {
  constexpr std::int64_t kMostRanges = 1 << 16;
  const auto item =
      static_cast<std::int64_t>(c10::elementSize(static_cast<c10::ScalarType>(view.dtype)));
  const std::int64_t capacity = view.storage_bytes / item;
  std::vector<std::pair<std::int64_t, std::int64_t>> strides_and_sizes;
  std::int64_t last = view.offset;
  bool has_elements = last >= 0 && last < capacity;
  for (std::int32_t dim = 0; has_elements && dim < view.rank; ++dim) {
    const std::int64_t size = view.shape[dim];
    const std::int64_t stride = view.strides[dim];
    if (size == 1 || (size > 1 && stride == 0)) continue;
    has_elements = size > 0 && stride > 0 && size - 1 <= (capacity - 1 - last) / stride;
    if (has_elements) last += (size - 1) * stride;
    strides_and_sizes.emplace_back(stride, size);
  }
  if (!has_elements) return std::vector<ByteRange>();

  std::ranges::sort(strides_and_sizes);
  std::vector<ByteRange> ranges = {{view.offset * item, item}};
  for (const auto& [stride, size] : strides_and_sizes) {
    const std::int64_t count = std::ssize(ranges);
    if (count == 1 && stride * item <= ranges[0].size) {
      ranges[0].size += (size - 1) * stride * item;
      continue;
    }
    if (size > kMostRanges / count) return std::nullopt;
    for (std::int64_t i = count; i < count * size; ++i) {
      ranges.push_back({ranges[i - count].offset + (stride * item), ranges[0].size});
    }
  }
  if (ranges[0].size > kMostCopiedWhole / std::ssize(ranges)) return std::nullopt;
  return ranges;
}

inline void copy_ranges(const c10::Storage& to, const c10::Storage& from,
                        const std::vector<ByteRange>& ranges) {
  for (const ByteRange& range : ranges) copy_bytes(to, range.offset, from, range);
}

inline c10::Storage copy_whole(const c10::Storage& storage, c10::Device destination) {
  const auto size = static_cast<std::int64_t>(storage.nbytes());
  c10::Storage copy = new_storage(size, destination);
  copy_bytes(copy, 0, storage, {0, size});
  return copy;
}

/// Whether only the elements of the views of this tensor's storage go to the device.
inline bool is_mostly_unused(const Tensor& owner) {
  return owner.storage_bytes > kMostCopiedWhole && ranges_of(owner).has_value();
}

/// Host memory that costs nothing until it is touched. A worker's cap counts no shared mapping.
inline c10::Storage reserve_on_host(std::int64_t size) {
  struct Mapping {
    void* start;
    std::size_t size;
  };
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return {};
  const c10::DeleterFnPtr unmap = [](void* context) {
    const std::unique_ptr<Mapping> mapping(static_cast<Mapping*>(context));
    munmap(mapping->start, mapping->size);
  };
  return storage_over({start, new Mapping{start, static_cast<std::size_t>(size)}, unmap, c10::kCPU},
                      size);
}

/// A copy that holds at least the view's elements, or no storage if they are too many.
inline c10::Storage copy_to_host(const c10::Storage& storage, const Tensor& view) {
  if (view.storage_bytes <= kMostCopiedWhole) return copy_whole(storage, c10::kCPU);
  const auto ranges = ranges_of(view);
  c10::Storage copy = ranges ? reserve_on_host(view.storage_bytes) : c10::Storage();
  if (copy) copy_ranges(copy, storage, *ranges);
  return copy;
}

}  // namespace atenfuzz::adapter
