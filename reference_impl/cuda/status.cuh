// Turns CUDA's error codes into exceptions.
#pragma once

#include <cuda_runtime.h>

#include <new>
#include <stdexcept>
#include <string>

namespace atenfuzz::reference::cuda {

/// CUDA also keeps each failure as the thread's last error. It is cleared, so that other code in
/// the process does not take it for that of its own next launch.
inline bool succeeded(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

/// A launch can run out of memory too, since it loads the kernel and reserves its threads' stacks.
inline void check_status(cudaError_t status, const char* action) {
  if (succeeded(status)) return;
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw std::runtime_error(std::string("the CUDA reference could not ") + action + ": " +
                           cudaGetErrorString(status));
}

}  // namespace atenfuzz::reference::cuda
