// The part of CUDA's runtime API that the backend uses, for a host compiler and no GPU. Names,
// codes and messages are CUDA's. docs/gpu.md says what the emulator checks.
#pragma once

#include <cstddef>
#include <span>
#include <typeinfo>
#include <utility>

#include "reference_impl/tests/emulated/kernel.hpp"

#define __host__
#define __device__
#define __global__

enum cudaError_t : int {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorNoDevice = 100,
  cudaErrorIllegalAddress = 700,
  cudaErrorAssert = 710,
  cudaErrorMisalignedAddress = 716,
  cudaErrorLaunchFailure = 719,
};

enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2 };

/// Grids have one dimension here, so code that used another would not compile.
struct dim3 {
  constexpr dim3(unsigned size = 1) : x(size) {}
  unsigned x;
};

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
};

inline constinit dim3 blockIdx;
inline constinit dim3 threadIdx;

const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaMalloc(void** memory, std::size_t size);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind);
cudaError_t cudaDeviceSynchronize();

namespace atenfuzz::emulated {
cudaError_t launch(const cudaLaunchConfig_t& grid, KernelRecord& record, const KernelCall& call);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* grid, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  using namespace atenfuzz::emulated;
  const auto bound = [... copies = Parameters(std::forward<Arguments>(arguments))](AnyFunction to) {
    reinterpret_cast<void (*)(Parameters...)>(to)(copies...);
  };
  static_assert(sizeof bound <= kMaxParameterBytes, "a kernel's parameters are too large");
  const auto invoke = [](AnyFunction function, const void* parameters) {
    (*static_cast<decltype(&bound)>(parameters))(function);
  };
  return launch(
      *grid, kernel_record<void(Parameters...)>,
      {invoke, reinterpret_cast<AnyFunction>(kernel), std::as_bytes(std::span(&bound, 1))});
}
