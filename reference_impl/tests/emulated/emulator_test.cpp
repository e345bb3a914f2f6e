// Each of the emulator's checks fires, and the backend's `Device` copes with CUDA's errors.
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <chrono>
#include <csignal>
#include <cstring>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "reference_impl/cuda/availability.hpp"
#include "reference_impl/cuda/device.cuh"
#include "reference_impl/tests/emulated/gpu_memory.hpp"
#include "reference_impl/tests/emulated/hooks.hpp"

namespace atenfuzz::emulated {
namespace {

using reference::Index;
using reference::IndexSpace;
using reference::Shape;
using reference::cuda::CallMemory;
using reference::cuda::Device;
using Lines = std::vector<std::string>;

constexpr std::size_t kMegabyte = std::size_t{1} << 20;
constexpr const char* kFine = "no error";
constexpr const char* kInvalid = "invalid argument";
constexpr const char* kIllegalAccess = "an illegal memory access was encountered";

int report_pipe = -1;

void report(const std::string& line) { dprintf(report_pipe, "%s\n", line.c_str()); }
void report(cudaError_t status) { report(cudaGetErrorString(status)); }

void report_exception_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const std::bad_alloc&) {
    report("bad_alloc");
  } catch (const std::exception& error) {
    report(error.what());
  }
}

/// The lines that the body reports, and then how it died if it did. CUDA cannot be restarted, so
/// each test has a process of its own, and this one never uses it.
Lines in_new_process(const std::function<void()>& body) {
  std::array<int, 2> ends{};
  insist(pipe(ends.data()) == 0, "make a pipe");
  const pid_t child = fork();
  if (child == 0) {
    report_pipe = ends[1];
    std::signal(SIGSEGV, SIG_DFL);
    std::signal(SIGABRT, SIG_DFL);
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    close(STDERR_FILENO);
    dup(ends[0]);  // takes its number, and refuses what the emulator prints
    report_exception_of(body);
    _exit(0);
  }
  close(ends[1]);
  const FileDescriptor reader(ends[0]);
  Lines lines;
  std::string line;
  for (char letter = 0; read(reader.get(), &letter, 1) == 1;) {
    letter == '\n' ? lines.push_back(std::exchange(line, {})) : line.push_back(letter);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) lines.emplace_back(strsignal(WTERMSIG(status)));
  return lines;
}

template <class Body>
__global__ void run_body(Body body) {
  body();
}

template <class Body>
cudaError_t launch_body(const Body& body, unsigned blocks = 1, unsigned threads = 1) {
  const cudaLaunchConfig_t grid{blocks, threads};
  return cudaLaunchKernelEx(&grid, run_body<Body>, body);
}

template <class T = int>
T* on_gpu(std::size_t count = 1) {
  void* memory = nullptr;
  insist(cudaMalloc(&memory, count * sizeof(T)) == cudaSuccess, "allocate");
  return static_cast<T*>(memory);
}

void report_value(const int* memory) {
  int value = 0;
  const cudaError_t status = cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost);
  report(status == cudaSuccess ? std::to_string(value) : cudaGetErrorString(status));
}

/// What a kernel reads through a pointer, or else the error.
void report_read_by_kernel(const int* from) {
  int* to = on_gpu();
  launch_body([=] { *to = *from; });
  report_value(to);
}

/// The sum of so many integers' doubles, each of which the backend computes on the GPU.
void report_doubled_sum(std::int64_t count) {
  std::vector<std::int64_t> items(count);
  std::iota(items.begin(), items.end(), 1);
  Device device;
  const std::int64_t* from = device.input(std::span<const std::int64_t>(items));
  std::int64_t* to = device.output(std::span(items));
  device.launch(IndexSpace(Shape{count}),
                [=](const Index&, std::int64_t i) { to[i] = 2 * from[i]; });
  report(std::to_string(std::reduce(items.begin(), items.end())));
}

template <class Function>
Function* exported(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

int host_global = 7;
int host_function() { return 7; }

}  // namespace

TEST_CASE("a kernel reads what was copied to the GPU") {
  CHECK(in_new_process([] {
          int* memory = on_gpu();
          cudaMemcpy(memory, &host_global, sizeof(int), cudaMemcpyHostToDevice);
          report_read_by_kernel(memory);
        }) == Lines{"7"});
}

TEST_CASE("a kernel faults on any memory of the host's") {
  const int on_stack = 7;
  const std::vector<int> on_heap(1, 7);
  const std::vector<int> mapped_apart(64 * kMegabyte / sizeof(int), 7);
  static constexpr int kConstant = 7;
  for (const int* host : std::array<const int*, 5>{&on_stack, on_heap.data(), mapped_apart.data(),
                                                   &host_global, &kConstant}) {
    CHECK(in_new_process([&] { report_read_by_kernel(host); }) == Lines{kIllegalAccess});
  }
}

TEST_CASE("a kernel faults on a pointer to a function of the host's") {
  CHECK(in_new_process([] {
          int* to = on_gpu();
          launch_body([to, function = &host_function] { *to = function(); });
          report_value(to);
        }) == Lines{kIllegalAccess});
}

TEST_CASE("the host faults on the GPU's memory") {
  CHECK(in_new_process([] { report(std::to_string(*on_gpu())); }) == Lines{strsignal(SIGSEGV)});
}

TEST_CASE("a kernel faults on a misaligned address") {
  CHECK(in_new_process([] {
          report_read_by_kernel(reinterpret_cast<const int*>(on_gpu<char>(8) + 1));
        }) == Lines{"misaligned address"});
}

TEST_CASE("a kernel that aborts is reported by the next call, not by its launch") {
  CHECK(in_new_process([] {
          report(launch_body([] { std::abort(); }));
          report(cudaDeviceSynchronize());
        }) == Lines{kFine, "device-side assert triggered"});
}

TEST_CASE("fresh memory is poisoned, even where it was written before") {
  int poison = 0;
  std::memset(&poison, std::to_integer<int>(GpuMemory::kPoison), sizeof poison);
  CHECK(in_new_process([] {
          int* memory = on_gpu();
          launch_body([=] { *memory = 0; });
          cudaFree(memory);
          report_value(on_gpu());
        }) == Lines{std::to_string(poison)});
}

TEST_CASE("threads run in another order than the CPU's loop") {
  CHECK(in_new_process([] {
          int* last = on_gpu();
          launch_body([=] { *last = static_cast<int>(blockIdx.x + threadIdx.x); }, 3, 4);
          report_value(last);
        }) == Lines{"0"});
}

TEST_CASE("an empty or oversized grid is refused, and the context lives on") {
  const auto grid =
      GENERATE(std::pair(0U, 1U), std::pair(1U, 0U), std::pair(1U << 31, 1U), std::pair(1U, 1025U));
  const std::string refusal = "invalid configuration argument";
  CHECK(in_new_process([&] {
          report(launch_body([] {}, grid.first, grid.second));
          report(launch_body([] {}, 1, 1024));
          report(cudaGetLastError());
          report(cudaGetLastError());
        }) == Lines{refusal, kFine, refusal, kFine});
}

TEST_CASE("a copy must lie in one live allocation, and go the way that it says") {
  CHECK(in_new_process([] {
          std::array<int, 2> host{};
          int* memory = on_gpu(2);
          report(cudaMemcpy(memory, host.data(), sizeof host, cudaMemcpyHostToDevice));
          report(cudaMemcpy(memory + 1, host.data(), sizeof host, cudaMemcpyHostToDevice));
          report(cudaMemcpy(memory, host.data(), sizeof host, cudaMemcpyDeviceToHost));
          report(cudaMemcpy(memory, memory + 1, sizeof(int), cudaMemcpyHostToDevice));
          cudaFree(memory);
          report(cudaMemcpy(host.data(), memory, sizeof host, cudaMemcpyDeviceToHost));
        }) == Lines{kFine, kInvalid, kInvalid, kInvalid, kInvalid});
}

TEST_CASE("only the start of a live allocation can be freed") {
  CHECK(in_new_process([] {
          int* memory = on_gpu(2);
          for (int* pointer : {memory + 1, memory, memory}) report(cudaFree(pointer));
        }) == Lines{kInvalid, kFine, kInvalid});
}

TEST_CASE("after a fault, every call that needs the context fails") {
  const bool is_by_hook = GENERATE(false, true);
  CHECK(in_new_process([&] {
          void* memory = on_gpu();
          if (is_by_hook) {
            exported<void(int)>("atenfuzz_emulated_kill_context")(cudaErrorIllegalAddress);
          } else {
            launch_body([host = &host_global] { *host = 0; });
          }
          report(cudaGetLastError());
          report(cudaGetLastError());
          report(cudaMemcpy(memory, &host_global, 1, cudaMemcpyHostToDevice));
          report(launch_body([] {}));
          report(cudaFree(memory));
          report(cudaMalloc(&memory, 1));
          report(exported<const char*()>("atenfuzz_emulated_synchronize")());
        }) == Lines(7, kIllegalAccess));
}

TEST_CASE("a process cannot use CUDA if it was forked after CUDA was initialised") {
  const auto report_from_child = [] {
    for (const std::string& line : in_new_process([] { report(cudaDeviceSynchronize()); })) {
      report(line);
    }
  };
  CHECK(in_new_process([&] {
          report_from_child();
          exported<const char*()>("atenfuzz_emulated_initialize")();
          report_from_child();
          report(cudaDeviceSynchronize());
        }) == Lines{kFine, "initialization error", kFine});
}

TEST_CASE("the environment can make a context slow to create") {
  const auto start = std::chrono::steady_clock::now();
  CHECK(in_new_process([] {
          setenv("ATENFUZZ_EMULATED_CONTEXT_MS", "200", 1);
          report(cudaDeviceSynchronize());
        }) == Lines{kFine});
  CHECK(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(200));
}

TEST_CASE("the environment can limit the GPU's memory") {
  CHECK(in_new_process([] {
          setenv("ATENFUZZ_EMULATED_MEMORY_MB", "2", 1);
          void* all = on_gpu<char>(2 * kMegabyte);
          void* more = nullptr;
          report(cudaMalloc(&more, 1));
          cudaFree(all);
          report(cudaMalloc(&more, 1));
        }) == Lines{"out of memory", kFine});
}

TEST_CASE("a setting that is not a number stops the program") {
  CHECK(in_new_process([] {
          setenv("ATENFUZZ_EMULATED_MEMORY_MB", "2G", 1);
          report(cudaDeviceSynchronize());
        }) == Lines{strsignal(SIGABRT)});
}

TEST_CASE("the backend says why there is no GPU, and leaves no error behind") {
  CHECK(in_new_process([] {
          setenv("CUDA_VISIBLE_DEVICES", "", 1);
          report(reference::cuda::why_unavailable().value_or(""));
          report(cudaGetLastError());
        }) == Lines{"this machine has no usable GPU (no CUDA-capable device is detected)", kFine});
}

TEST_CASE("the backend throws bad_alloc when the GPU is full, and can go on") {
  CHECK(in_new_process([] {
          setenv("ATENFUZZ_EMULATED_MEMORY_MB", "3", 1);
          report_exception_of([] { report_doubled_sum(200'000); });
          report(cudaGetLastError());
          report_doubled_sum(100'000);
        }) == Lines{"bad_alloc", kFine, "10000100000"});
}

TEST_CASE("the backend does not take an earlier call's error for its own") {
  CHECK(in_new_process([] {
          report(cudaFree(&host_global));
          report_doubled_sum(3);
        }) == Lines{kInvalid, "12"});
}

TEST_CASE("the backend reports a kernel's fault, and a dead context") {
  const std::string failure = "the CUDA reference could not ";
  CHECK(in_new_process([] {
          report_exception_of([] {
            Device().launch(IndexSpace(), [host = &host_global](auto&&...) { *host = 0; });
          });
          report_doubled_sum(3);
        }) == Lines{failure + "run a kernel: " + kIllegalAccess,
                    failure + "allocate memory: " + kIllegalAccess});
}

TEST_CASE("the backend needs no GPU for a call with no elements") {
  CHECK(in_new_process([] {
          setenv("CUDA_VISIBLE_DEVICES", "", 1);
          report_doubled_sum(0);
        }) == Lines{"0"});
}

TEST_CASE("a call's small buffers are aligned parts of one block, which the next call gets") {
  CHECK(in_new_process([] {
          setenv("ATENFUZZ_EMULATED_MEMORY_MB", "1", 1);
          static_assert(CallMemory::kBlockBytes == kMegabyte);
          const auto report_gap = [] {
            CallMemory memory;
            const auto* first = static_cast<char*>(memory.allocate(1));
            report(std::to_string(static_cast<char*>(memory.allocate(1)) - first));
          };
          report_gap();
          void* more = nullptr;
          report(cudaMalloc(&more, 1));
          report_gap();
        }) == Lines{"256", "out of memory", "256"});
}

TEST_CASE("two calls at once do not share memory") {
  CHECK(in_new_process([] {
          CallMemory().allocate(1);
          CallMemory outer;
          CallMemory inner;
          report(outer.allocate(1) == inner.allocate(1) ? "shared" : "apart");
        }) == Lines{"apart"});
}

}  // namespace atenfuzz::emulated
