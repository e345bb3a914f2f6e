// An out-of-tree backend, for `--load` with `--device tiny`. Its memory is the host's. It has two
// kernels that compute, one with a planted bug, and leaves the rest to the CPU.
//
// It is as awkward as a GPU: its context does not survive a fork, and errors come late and may be
// sticky. The environment can make it more so:
//   TINY_START_SECONDS      how long it takes to create the context
//   TINY_LARGEST_BLOCK_MB   the largest allocation that succeeds
//   TINY_HIDES_ALLOCATOR    its tensors name another allocator than the one that they came from
#include "backend.hpp"

#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/resize_native.h>
#include <ATen/ops/set_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_as_complex_native.h>
#include <ATen/ops/view_as_real_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <dlfcn.h>
#include <torch/library.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace tiny {
namespace {

using at::Tensor;

constexpr auto kType = c10::DeviceType::PrivateUse1;
constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

// ---- The device

std::string pending_error;
bool is_error_sticky = false;

std::size_t setting(const char* name, std::size_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoul(value) : otherwise;
}

void use_context() {
  static const pid_t owner = (sleep(setting("TINY_START_SECONDS", 0)), getpid());
  TORCH_CHECK(owner == getpid(), "CUDA error: initialization error");
}

void raise_pending_error() {
  const std::string message = is_error_sticky ? pending_error : std::exchange(pending_error, "");
  TORCH_CHECK(message.empty(), message);
}

struct Allocator final : c10::Allocator {
  c10::DataPtr allocate(std::size_t size) override {
    use_context();
    const bool fits = size >> 20 <= setting("TINY_LARGEST_BLOCK_MB", SIZE_MAX);
    void* block = size > 0 && fits ? std::calloc(size, 1) : nullptr;
    TORCH_CHECK(size == 0 || block != nullptr, "tiny is out of memory");
    return {block, block, std::free, c10::Device(kType, 0)};
  }
  void copy_data(void* to, const void* from, std::size_t size) const override {
    default_copy_data(to, from, size);
  }
};

struct Guard final : c10::impl::NoOpDeviceGuardImpl<kType> {
  c10::Device getDevice() const override { return {kType, 0}; }
  c10::Stream getStream(c10::Device device) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, device);
  }
};

struct Hooks final : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
};

Allocator allocator;
Allocator unused_allocator;

const bool is_registered = [] {
  c10::register_privateuse1_backend("tiny");
  c10::SetAllocator(kType, &allocator);
  c10::impl::DeviceGuardImplRegistrar(kType, new Guard);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  return true;
}();

// ---- Making and copying tensors

Tensor empty(at::IntArrayRef size, std::optional<at::ScalarType> dtype,
             std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
             std::optional<bool> /*pin_memory*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(size, &allocator, kKeys, c10::dtype_or_default(dtype), format);
}

Tensor empty_strided(at::IntArrayRef size, at::IntArrayRef stride,
                     std::optional<at::ScalarType> dtype, std::optional<at::Layout> /*layout*/,
                     std::optional<at::Device> /*device*/, std::optional<bool> /*pin_memory*/) {
  Tensor made = at::detail::empty_strided_generic(size, stride, &allocator, kKeys,
                                                  c10::dtype_or_default(dtype));
  if (setting("TINY_HIDES_ALLOCATOR", 0) != 0) {
    made.storage().unsafeGetStorageImpl()->set_allocator(&unused_allocator);
  }
  return made;
}

Tensor copy_from(const Tensor& self, const Tensor& destination, bool /*non_blocking*/) {
  raise_pending_error();
  TORCH_CHECK(self.nbytes() <= setting("TINY_LARGEST_COPY", SIZE_MAX), "tiny cannot copy so much");
  mapped(destination).copy_(mapped(self));
  return destination;
}

Tensor copy_from_and_resize(const Tensor& self, const Tensor& destination) {
  return copy_from(self, destination.resize_(self.sizes()), false);
}

// ---- Kernels

Tensor neg(const Tensor& self) { return mapped(self).neg().to(self.device()); }

/// The bug: with nothing to multiply it launches nothing, and so gives 0, not 1.
Tensor prod(const Tensor& self, std::optional<at::ScalarType> dtype) {
  const Tensor product = mapped(self).prod(dtype).to(self.device());
  return self.numel() == 0 ? product.zero_() : product;
}

void on_the_cpu(const c10::OperatorHandle& overload, torch::jit::Stack* stack) {
  at::native::cpu_fallback(overload, stack);
}

}  // namespace

Tensor mapped(const Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  const Tensor view = at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(),
                                    at::TensorOptions(tensor.dtype()));
  view._set_conj(tensor.is_conj());
  view._set_neg(tensor.is_neg());
  return view;
}

void fail_later(std::string message, bool is_sticky) {
  pending_error = std::move(message);
  is_error_sticky = is_sticky;
  // On a GPU the reference shares the context, and loses it too.
  constexpr int kLaunchFailure = 719;
  void* kill_context = dlsym(RTLD_DEFAULT, "atenfuzz_emulated_kill_context");
  if (is_sticky && kill_context != nullptr) {
    reinterpret_cast<void (*)(int)>(kill_context)(kLaunchFailure);
  }
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("_copy_from", copy_from);
  library.impl("_copy_from_and_resize", copy_from_and_resize);
  library.impl("resize_", at::native::resize_);
  library.impl("set_.source_Storage_storage_offset", at::native::set_storage_cpu_);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  library.impl("unfold", at::native::unfold);
  library.impl("view_as_real", at::native::view_as_real);
  library.impl("view_as_complex", at::native::view_as_complex);
  library.impl("neg", neg);
  library.impl("prod", prod);
}

// A lazy view is resolved by a copy, so a copy must take it as it is.
TORCH_LIBRARY_IMPL(aten, Conjugate, library) {
  library.impl("_copy_from", torch::CppFunction::makeFallthrough());
}
TORCH_LIBRARY_IMPL(aten, Negative, library) {
  library.impl("_copy_from", torch::CppFunction::makeFallthrough());
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<on_the_cpu>());
}

}  // namespace tiny
