// The emulated runtime's calls, and the rules by which CUDA starts, fails and stays failed.
#include <cuda_runtime.h>

#include <charconv>
#include <chrono>
#include <cstring>
#include <mutex>
#include <string_view>
#include <thread>

#include "reference_impl/tests/emulated/gpu_process.hpp"
#include "reference_impl/tests/emulated/hooks.hpp"

namespace atenfuzz::emulated {
namespace {

constexpr unsigned kMaxBlocks = INT32_MAX;
constexpr unsigned kMaxThreadsInBlock = 1024;

std::size_t number_in(const char* variable, std::size_t usual) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return usual;
  const char* end = text + std::strlen(text);
  std::uint32_t number = 0;
  const auto [stop, error] = std::from_chars(text, end, number);
  errno = EINVAL;
  insist(error == std::errc() && stop == end, (std::string("read ") + variable).c_str());
  return number;
}

struct Context {
  GpuMemory memory{number_in("ATENFUZZ_EMULATED_MEMORY_MB", 4096) << 20};
  GpuProcess process{memory};
};

std::mutex runtime_mutex;
pid_t initialized_in = 0;
// Never destroyed, since memory is freed while the process exits.
Context* primary_context = nullptr;
cudaError_t sticky_error = cudaSuccess;
thread_local cudaError_t last_error = cudaSuccess;

cudaError_t initialize() {
  if (initialized_in == 0) initialized_in = getpid();
  if (initialized_in != getpid()) return cudaErrorInitializationError;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && *visible == '\0' ? cudaErrorNoDevice : cudaSuccess;
}

template <class Body>
cudaError_t runtime_call(const Body& body) {
  const std::scoped_lock hold(runtime_mutex);
  cudaError_t status = initialize();
  if (status == cudaSuccess) status = body();
  if (status != cudaSuccess) last_error = status;
  return status;
}

template <class Body>
cudaError_t context_call(const Body& body) {
  return runtime_call([&] {
    if (sticky_error != cudaSuccess) return sticky_error;
    if (primary_context == nullptr) {
      std::this_thread::sleep_for(
          std::chrono::milliseconds(number_in("ATENFUZZ_EMULATED_CONTEXT_MS", 0)));
      primary_context = new Context;
    }
    return body(*primary_context);
  });
}

const char* message_or_null(cudaError_t status) {
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t& grid, KernelRecord& record, const KernelCall& call) {
  return context_call([&](Context& context) {
    const auto fits = [](dim3 size, unsigned most) { return size.x > 0 && size.x <= most; };
    if (!fits(grid.gridDim, kMaxBlocks) || !fits(grid.blockDim, kMaxThreadsInBlock)) {
      return cudaErrorInvalidConfiguration;
    }
    ++record.launches;
    sticky_error = context.process.run(grid, call);
    if (sticky_error != cudaSuccess) {
      std::fprintf(stderr, "the emulated GPU stopped in %s\n", record.name().c_str());
    }
    // A launch is asynchronous, so only a later call reports its fault.
    return cudaSuccess;
  });
}

}  // namespace atenfuzz::emulated

namespace emulated = atenfuzz::emulated;

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorNoDevice: return "no CUDA-capable device is detected";
    case cudaErrorIllegalAddress: return "an illegal memory access was encountered";
    case cudaErrorAssert: return "device-side assert triggered";
    case cudaErrorMisalignedAddress: return "misaligned address";
    case cudaErrorLaunchFailure: return "unspecified launch failure";
  }
  return "unrecognized error code";
}

cudaError_t cudaGetLastError() {
  const std::scoped_lock hold(emulated::runtime_mutex);
  const cudaError_t last = std::exchange(emulated::last_error, cudaSuccess);
  return emulated::sticky_error != cudaSuccess ? emulated::sticky_error : last;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return emulated::runtime_call([&] {
    *count = 1;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return emulated::runtime_call([&] {
    *device = 0;
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t size) {
  return emulated::context_call([&](emulated::Context& context) {
    *memory = size == 0 ? nullptr : context.memory.allocate(size);
    return size == 0 || *memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaFree(void* memory) {
  return emulated::context_call([&](emulated::Context& context) {
    return memory == nullptr || context.memory.release(memory) ? cudaSuccess
                                                               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind) {
  return emulated::context_call([&](const emulated::Context& context) {
    const bool is_upload = kind == cudaMemcpyHostToDevice;
    std::byte* on_gpu = context.memory.for_copy(is_upload ? to : from, size);
    if (on_gpu == nullptr || emulated::GpuMemory::is_gpu_address(is_upload ? from : to)) {
      return cudaErrorInvalidValue;
    }
    std::memcpy(is_upload ? on_gpu : to, is_upload ? from : on_gpu, size);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return emulated::context_call([](const emulated::Context&) { return cudaSuccess; });
}

const char* atenfuzz_emulated_initialize() {
  int count = 0;
  return emulated::message_or_null(cudaGetDeviceCount(&count));
}

const char* atenfuzz_emulated_synchronize() {
  return emulated::message_or_null(cudaDeviceSynchronize());
}

void atenfuzz_emulated_kill_context(int error) {
  emulated::context_call([&](const emulated::Context&) {
    emulated::sticky_error = static_cast<cudaError_t>(error);
    return cudaSuccess;
  });
}
