// Host code that is preloaded in place of CUDA's runtime and driver, so that PyPI's CUDA wheel runs
// without a GPU. The device's memory is the host's, and no kernel is run. So PyTorch's own
// allocator, copies, launches and error checks are exercised, and nothing is computed.
//
//   CUDA_STUB_LOG      a file that gets a line when a process first asks for the driver, and
//                      another if it then forks
//   CUDA_STUB_NO_GPU   if set, the driver finds no device
//   CUDA_STUB_FAULT    the number of the error that a launch of `neg` causes, or `overrun`
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>
#include <utility>

namespace {

pid_t driver_owner = 0;
cudaError_t last_error = cudaSuccess;
cudaError_t sticky_error = cudaSuccess;
const void* last_filled = nullptr;  // the end of the latest copy to the device

void note(const char* event) {
  const char* path = std::getenv("CUDA_STUB_LOG");
  std::FILE* log = path != nullptr ? std::fopen(path, "a") : nullptr;
  if (log == nullptr) return;
  std::fprintf(log, "%s %s\n", event, program_invocation_short_name);
  std::fclose(log);
}

/// As with the real driver, a fork of a process that has asked for it cannot use it.
cudaError_t use_driver() {
  if (driver_owner == 0) {
    driver_owner = getpid();
    note("asks");
    pthread_atfork([] { note("forks"); }, nullptr, nullptr);
  }
  if (driver_owner != getpid()) return last_error = cudaErrorInitializationError;
  return std::getenv("CUDA_STUB_NO_GPU") != nullptr ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t use_context() { return sticky_error != cudaSuccess ? sticky_error : use_driver(); }

template <class T>
cudaError_t give(T* place, T value) {
  *place = value;
  return use_driver();
}

std::map<void*, std::size_t>& block_sizes() {
  static auto& sizes = *new std::map<void*, std::size_t>;
  return sizes;
}

std::map<const void*, std::string_view>& kernel_names() {
  static auto& names = *new std::map<const void*, std::string_view>;
  return names;
}

cudaError_t launch(const void* kernel) {
  const char* fault = std::getenv("CUDA_STUB_FAULT");
  if (fault == nullptr || kernel_names()[kernel].find("neg_kernel") == std::string_view::npos) {
    return use_context();
  }
  const auto error = static_cast<cudaError_t>(std::atoi(fault));
  if (error == cudaSuccess) {
    // The result is the latest block. The harness has just filled it, canaries and all.
    const_cast<char*>(static_cast<const char*>(last_filled))[-1] ^= 1;
  } else if (error == cudaErrorInvalidConfiguration) {
    return last_error = error;
  } else {
    sticky_error = error;
  }
  return cudaSuccess;
}

}  // namespace

extern "C" {

// ---- The driver, which PyTorch finds by this library's soname

int cuInit(unsigned) { return use_driver(); }

int cuDevicePrimaryCtxGetState(int, unsigned* flags, int* is_active) {
  *flags = 0;
  return give(is_active, 1);
}

// ---- The device

cudaError_t cudaGetDeviceCount(int* count) { return give(count, use_driver() == 0 ? 1 : 0); }
cudaError_t cudaGetDevice(int* device) { return give(device, 0); }
cudaError_t cudaSetDevice(int) { return use_driver(); }
cudaError_t cudaDriverGetVersion(int* version) { return *version = CUDART_VERSION, cudaSuccess; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  return give(properties, {.name = "stub",
                           .totalGlobalMem = std::size_t{16} << 30,
                           .warpSize = 32,
                           .maxThreadsPerBlock = 1024,
                           .major = 9,
                           .multiProcessorCount = 4,
                           .maxThreadsPerMultiProcessor = 2048});
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  return give(greatest, -1);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  return give(status, cudaStreamCaptureStatusNone);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long*, cudaGraph_t*, const cudaGraphNode_t**,
                                     const cudaGraphEdgeData**, std::size_t*) {
  return cudaStreamIsCapturing(stream, status);
}

cudaError_t cudaStreamSynchronize(cudaStream_t) { return use_context(); }
cudaError_t cudaDeviceSynchronize() { return use_context(); }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

// ---- Memory

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = std::size_t{16} << 30;
  return give(total, *free);
}

cudaError_t cudaMalloc(void** block, std::size_t size) {
  *block =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON | MAP_NORESERVE, -1, 0);
  if (*block == MAP_FAILED) return last_error = cudaErrorMemoryAllocation;
  block_sizes()[*block] = size;
  return use_context();
}

cudaError_t cudaFree(void* block) {
  if (block != nullptr) munmap(block, block_sizes()[block]);
  return use_context();
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t) {
  std::memmove(to, from, size);
  if (kind == cudaMemcpyHostToDevice) last_filled = static_cast<char*>(to) + size;
  return use_context();
}

cudaError_t cudaMemsetAsync(void* to, int byte, std::size_t size, cudaStream_t) {
  std::memset(to, byte, size);
  return use_context();
}

// ---- Launches, as nvcc writes them

void __cudaRegisterFunction(void**, const char* kernel, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  kernel_names()[kernel] = name;
}

unsigned __cudaPushCallConfiguration(dim3, dim3, std::size_t, void*) { return 0; }
cudaError_t __cudaPopCallConfiguration(dim3*, dim3*, std::size_t*, void*) { return cudaSuccess; }
cudaError_t __cudaGetKernel(const void** handle, const void* kernel) {
  return give(handle, kernel);
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3, dim3, void**, std::size_t, cudaStream_t) {
  return launch(kernel);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3, dim3, void**, std::size_t, cudaStream_t) {
  return launch(kernel);
}

}  // extern "C"
