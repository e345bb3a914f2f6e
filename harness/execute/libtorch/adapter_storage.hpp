// Part of the adapter: the program's allocator as one of LibTorch's, and tensors over raw storage.
#pragma once

#include <ATen/core/Tensor.h>
#include <torch/csrc/api/include/torch/version.h>

// The header of all operators takes seconds to compile.
#if __has_include(<ATen/ops/empty_strided.h>)
#include <ATen/ops/cat.h>
#include <ATen/ops/empty_strided.h>
#else
#include <ATen/Functions.h>
#endif

#include <cstdint>

#include "adapter.hpp"

#define TORCH_SINCE(major, minor) \
  (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major) * 100 + (minor))

namespace atenfuzz::adapter {

inline Host host;

class HostAllocator final : public c10::Allocator {
 public:
#if TORCH_SINCE(2, 3)
  c10::DataPtr allocate(std::size_t size) override { return make(size); }
  void copy_data(void* to, const void* from, std::size_t size) const override {
    default_copy_data(to, from, size);
  }
#else
  c10::DataPtr allocate(std::size_t size) const override { return make(size); }
#endif
  c10::DeleterFnPtr raw_deleter() const override { return host.release; }

  static c10::DataPtr own(void* block) { return {block, block, host.release, c10::kCPU}; }

  /// As NumPy's memory does, it has a context that is not its address, and so is never cloned
  /// lazily.
  static c10::DataPtr borrow(void* block) {
    const auto release = [](void* context) { host.release(static_cast<char*>(context) - 1); };
    return {block, static_cast<char*>(block) + 1, release, c10::kCPU};
  }

 private:
  static c10::DataPtr make(std::size_t size) {
    if (size == 0) return own(nullptr);  // as LibTorch's own allocator does
    void* block = host.allocate(size);
    TORCH_CHECK(block != nullptr, "can't allocate memory: ", size, " bytes");
    return own(block);
  }
};

inline HostAllocator& host_allocator = *new HostAllocator;

inline at::Tensor tensor_over(c10::Storage storage, caffe2::TypeMeta dtype) {
  const c10::DispatchKey key = c10::computeDispatchKey({}, c10::kStrided, storage.device());
  return at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key),
                                                  dtype);
}

/// A storage that cannot be resized.
inline c10::Storage storage_over(c10::DataPtr memory, std::int64_t size) {
  return {c10::Storage::use_byte_size_t(), static_cast<std::size_t>(size), std::move(memory),
          nullptr, false};
}

/// Consecutive bytes of a storage.
struct ByteRange {
  std::int64_t offset;
  std::int64_t size;
};

/// A plain copy, for which CUDA launches no kernel, and which has ended when this returns.
inline void copy_bytes(const c10::Storage& to, std::int64_t to_offset, const c10::Storage& from,
                       ByteRange range) {
  const auto bytes_at = [&](const c10::Storage& storage, std::int64_t offset) {
    at::Tensor bytes = tensor_over(storage, caffe2::TypeMeta::Make<std::uint8_t>());
    bytes.unsafeGetTensorImpl()->set_sizes_contiguous({range.size});
    bytes.unsafeGetTensorImpl()->set_storage_offset(offset);
    return bytes;
  };
  if (range.size > 0) bytes_at(to, to_offset).copy_(bytes_at(from, range.offset));
}

inline c10::Storage new_storage(std::int64_t size, c10::Device device) {
  return at::empty_strided({size}, {1}, at::device(device).dtype(at::kByte)).storage();
}

}  // namespace atenfuzz::adapter
