#include "reference_impl/cuda/device.cuh"

#include <string>
#include <utility>

#include "reference_impl/cuda/availability.hpp"
#include "reference_impl/cuda/status.cuh"

namespace atenfuzz::reference::cuda {

std::optional<std::string> why_unavailable() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (succeeded(status) && count > 0) return std::nullopt;
  const std::string reason = "this machine has no usable GPU";
  return status == cudaSuccess ? reason : reason + " (" + cudaGetErrorString(status) + ")";
}

const void* Device::upload(std::span<const std::byte> bytes) {
  if (bytes.empty()) return nullptr;
  void* memory = memory_.allocate(bytes.size());
  check_status(cudaMemcpy(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice),
               "copy an input");
  return memory;
}

void Device::finish(cudaError_t launch_status) {
  check_status(launch_status, "launch a kernel");
  check_status(cudaDeviceSynchronize(), "run a kernel");
  for (const auto& [from, to] : std::exchange(downloads_, {})) {
    if (to.empty()) continue;
    check_status(cudaMemcpy(to.data(), from, to.size(), cudaMemcpyDeviceToHost), "copy an output");
  }
}

}  // namespace atenfuzz::reference::cuda
