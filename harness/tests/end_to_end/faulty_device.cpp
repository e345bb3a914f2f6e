// Kernels for the device of backend.cpp that go wrong as CUDA's do, and in CUDA's words. Each
// operator of the namespace `faulty` should copy its argument, and most fail only on an empty one.
#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <sys/mman.h>
#include <torch/library.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "backend.hpp"

namespace faulty {
namespace {

using at::Tensor;

/// PyTorch follows each of CUDA's errors with advice, which mentions device-side asserts.
std::string cuda_error(const std::string& what) {
  return "CUDA error: " + what + "\nBuild with TORCH_USE_CUDA_DSA for device-side assertions.\n";
}

Tensor copy(const Tensor& self) { return self.clone(at::MemoryFormat::Contiguous); }

/// It copies nothing, so only a caller that waits for the device sees the error.
Tensor fails_if_empty(const Tensor& self, const std::string& message, bool is_sticky) {
  if (self.numel() > 0) return copy(self);
  Tensor result = at::empty_like(self);
  tiny::fail_later(message, is_sticky);
  return result;
}

// ---- Errors

Tensor empty_grid(const Tensor& self) {
  TORCH_CHECK(self.numel() > 0, cuda_error("invalid configuration argument"));
  return copy(self);
}

Tensor late_empty_grid(const Tensor& self) {
  return fails_if_empty(self, cuda_error("invalid configuration argument"), false);
}

Tensor illegal_access(const Tensor& self) {
  return fails_if_empty(self, cuda_error("an illegal memory access was encountered"), true);
}

Tensor misaligned_in_library(const Tensor& self) {
  Tensor result = fails_if_empty(self, cuda_error("misaligned address"), true);
  TORCH_CHECK(self.numel() > 0, "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `gemm`");
  return result;
}

Tensor other_words(const Tensor& self) { return fails_if_empty(self, "tiny has halted", true); }

Tensor asserts(const Tensor& self) {
  return fails_if_empty(self, cuda_error("device-side assert triggered"), true);
}

Tensor needs_elements(const Tensor& self) {
  TORCH_CHECK(self.numel() > 0, "expected at least one element");
  return copy(self);
}

/// It is right to assert on an index that is out of range, and wrong to assert on the index 3.
Tensor index_select(const Tensor& self, std::int64_t dim, const Tensor& index) {
  const Tensor indices = tiny::mapped(index);
  const bool is_refused = indices.ge(self.size(dim)).any().item<bool>() ||
                          indices.lt(0).any().item<bool>() || indices.eq(3).any().item<bool>();
  if (!is_refused) return tiny::mapped(self).index_select(dim, indices).to(self.device());
  Tensor result = at::empty({0}, self.options());
  tiny::fail_later(cuda_error("device-side assert triggered"), true);
  return result;
}

Tensor tanh_backward(const Tensor& gradient, const Tensor& /*output*/) {
  Tensor result = at::empty_like(gradient);
  tiny::fail_later(cuda_error("an illegal memory access was encountered"), true);
  return result;
}

Tensor softmax(const Tensor& self, std::int64_t /*dim*/, bool /*half_to_float*/) {
  Tensor result = at::empty_like(self);
  tiny::fail_later(cuda_error("device-side assert triggered"), true);
  return result;
}

// ---- Memory

char* bytes_of(const Tensor& tensor) { return static_cast<char*>(tensor.data_ptr()); }

Tensor overruns_result(const Tensor& self) {
  Tensor result = copy(self);
  bytes_of(result)[result.nbytes()] = 0;
  return result;
}

Tensor underruns_input(const Tensor& self) {
  bytes_of(self)[-1] = 0;
  return copy(self);
}

/// The damaged block is long gone when the call ends.
Tensor overruns_temporary(const Tensor& self) {
  overruns_result(self);
  for (int i = 0; i < 3000; ++i) at::empty_like(self);
  return copy(self);
}

Tensor writes_nothing(const Tensor& self) { return at::empty_like(self); }

Tensor reads_past_input(const Tensor& self) {
  Tensor result = copy(self);
  bytes_of(result)[0] = bytes_of(self)[self.nbytes()];
  return result;
}

Tensor uses_raw_memory(const Tensor& self) {
  c10::Allocator& allocator = *self.storage().allocator();
  allocator.raw_deallocate(allocator.raw_allocate(64));
  return copy(self);
}

template <std::int64_t kMegabytes>
Tensor allocates(const Tensor& self) {
  at::empty({kMegabytes << 20}, self.options().dtype(at::kByte));
  return copy(self);
}

Tensor expects_untouched_storage(const Tensor& self) {
  char* start = bytes_of(self) - (reinterpret_cast<std::uintptr_t>(bytes_of(self)) % getpagesize());
  std::vector<unsigned char> is_resident(self.storage().nbytes() / getpagesize());
  TORCH_INTERNAL_ASSERT(mincore(start, is_resident.size() * getpagesize(), is_resident.data()) ==
                        0);
  TORCH_INTERNAL_ASSERT(std::ranges::count(is_resident, 1) < std::ssize(is_resident) / 10);
  return allocates<600>(self);
}

// ---- Settings and time

Tensor expects_full_precision(const Tensor& self) {
  const at::Context& context = at::globalContext();
  constexpr auto kReduced = at::CuBLASReductionOption::AllowReducedPrecisionWithSplitK;
  TORCH_INTERNAL_ASSERT(!context.allowTF32CuDNN() && !context.allowTF32CuBLAS());
  TORCH_INTERNAL_ASSERT(context.allowFP16ReductionCuBLAS() != kReduced);
  TORCH_INTERNAL_ASSERT(context.allowBF16ReductionCuBLAS() != kReduced);
  return copy(self);
}

Tensor expects_hidden_gpus(const Tensor& self) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  TORCH_INTERNAL_ASSERT(visible != nullptr && *visible == '\0');
  return copy(self);
}

Tensor takes_three_seconds(const Tensor& self) {
  sleep(3);
  return copy(self);
}

}  // namespace

TORCH_LIBRARY(faulty, library) {
  using Kernel = Tensor (*)(const Tensor&);
  const auto define = [&](const char* name, Kernel on_device, Kernel on_cpu = copy) {
    library.def((std::string(name) + "(Tensor self) -> Tensor").c_str());
    library.impl(name, c10::DispatchKey::PrivateUse1, on_device);
    library.impl(name, c10::DispatchKey::CPU, on_cpu);
  };
  library.def("factory(*, Device? device=None) -> Tensor", [](std::optional<at::Device> device) {
    TORCH_CHECK(device && !device->is_cpu(), "this would run on the CPU");
    return at::empty({0}, *device);
  });
  define("correct", copy);
  define("empty_grid", empty_grid);
  define("late_empty_grid", late_empty_grid);
  define("illegal_access", illegal_access);
  define("illegal_access_on_invalid", illegal_access, needs_elements);
  define("misaligned_in_library", misaligned_in_library);
  define("other_words", other_words);
  define("asserts_on_valid", asserts);
  define("asserts_on_invalid", asserts, needs_elements);
  define("overruns_result", overruns_result);
  define("underruns_input", underruns_input);
  define("overruns_temporary", overruns_temporary);
  define("writes_nothing", writes_nothing);
  define("reads_past_input", reads_past_input);
  define("uses_raw_memory", uses_raw_memory);
  define("allocates_200_mb", allocates<200>);
  define("allocates_2_gb", allocates<2048>);
  define("allocates_2_gb_on_cpu", allocates<200>, allocates<2048>);
  define("expects_untouched_storage", expects_untouched_storage);
  define("expects_full_precision", expects_full_precision);
  define("expects_hidden_gpus", copy, expects_hidden_gpus);
  define("slow", takes_three_seconds);
  define("slow_on_cpu", copy, takes_three_seconds);
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("index_select", index_select);
  library.impl("_softmax", softmax);
  library.impl("tanh_backward", tanh_backward);
}

}  // namespace faulty
