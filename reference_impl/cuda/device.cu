#include "reference_impl/cuda/device.cuh"

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "reference_impl/cuda/availability.hpp"

namespace atenfuzz::reference::cuda {
namespace {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("the CUDA reference could not ") + action + ": " +
                           cudaGetErrorString(status));
}

}  // namespace

std::optional<std::string> why_unavailable() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return std::nullopt;
  const std::string reason = "this machine has no usable GPU";
  return status == cudaSuccess ? reason : reason + " (" + cudaGetErrorString(status) + ")";
}

// Freeing fails only after an error that has already been thrown.
void Device::Free::operator()(void* memory) const { cudaFree(memory); }

void* Device::allocate(std::size_t size) {
  if (size == 0) return nullptr;
  void* memory = nullptr;
  check(cudaMalloc(&memory, size), "allocate memory");
  std::unique_ptr<void, Free> owner(memory);
  allocations_.push_back(std::move(owner));
  return memory;
}

const void* Device::upload(std::span<const std::byte> bytes) {
  if (bytes.empty()) return nullptr;
  void* memory = allocate(bytes.size());
  check(cudaMemcpy(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice), "copy an input");
  return memory;
}

void Device::finish() {
  check(cudaGetLastError(), "launch a kernel");
  check(cudaDeviceSynchronize(), "run a kernel");
  for (const auto& [from, to] : std::exchange(downloads_, {})) {
    if (to.empty()) continue;
    check(cudaMemcpy(to.data(), from, to.size(), cudaMemcpyDeviceToHost), "copy an output");
  }
}

}  // namespace atenfuzz::reference::cuda
