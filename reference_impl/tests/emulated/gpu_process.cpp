#include "reference_impl/tests/emulated/gpu_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <string>
#include <string_view>

namespace atenfuzz::emulated {
namespace {

constexpr std::string_view kProcessName = "atenfuzz-emulated-gpu";

struct LaunchRequest {
  cudaLaunchConfig_t grid;
  std::uintptr_t invoke;
  std::uintptr_t kernel;
  alignas(std::max_align_t) std::array<std::byte, kMaxParameterBytes> parameters;
};

// The program lies at another address in each process, so a function travels as its distance from
// a function of ours.
std::uintptr_t code_origin() { return reinterpret_cast<std::uintptr_t>(&code_origin); }

template <class Function>
std::uintptr_t distance_of(Function function) {
  return reinterpret_cast<std::uintptr_t>(function) - code_origin();
}

template <class Function>
Function function_at(std::uintptr_t distance) {
  return reinterpret_cast<Function>(code_origin() + distance);  // NOLINT(performance-no-int-to-ptr)
}

/// Backwards, so that a kernel which needs the order of the CPU's loop gives another answer.
void run_threads(const LaunchRequest& request) {
  const auto invoke = function_at<KernelCall::Invoke>(request.invoke);
  const auto kernel = function_at<AnyFunction>(request.kernel);
  for (blockIdx.x = request.grid.gridDim.x; blockIdx.x-- > 0;) {
    for (threadIdx.x = request.grid.blockDim.x; threadIdx.x-- > 0;) {
      invoke(kernel, request.parameters.data());
    }
  }
}

/// It runs before the program's other constructors, whose work a real GPU would not see either.
[[gnu::constructor(101)]] void serve_if_gpu_process(int count, char** arguments) {
  if (count != 3 || arguments[0] != kProcessName) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  const int socket = std::stoi(arguments[1]);
  GpuMemory::map_for_kernels(std::stoi(arguments[2]));
  LaunchRequest request{};
  while (TEMP_FAILURE_RETRY(recv(socket, &request, sizeof request, 0)) > 0) {
    run_threads(request);
    send(socket, "", 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

cudaError_t error_for(int wait_status) {
  switch (WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0) {
    case SIGSEGV:
    case SIGBUS: return cudaErrorIllegalAddress;
    case SIGILL:  // the trap of -fsanitize=alignment
      return cudaErrorMisalignedAddress;
    case SIGABRT: return cudaErrorAssert;
    default: return cudaErrorLaunchFailure;
  }
}

}  // namespace

GpuProcess::GpuProcess(const GpuMemory& memory) {
  std::array<int, 2> ends{};
  insist(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) == 0, "make a socket");
  socket_.emplace(ends[0]);
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  const FileDescriptor other_end(ends[1]);
  std::array<std::string, 3> words = {std::string(kProcessName), std::to_string(other_end.get()),
                                      std::to_string(memory.file())};
  const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data()};
  errno = posix_spawn(&pid_, "/proc/self/exe", nullptr, nullptr, arguments.data(), environ);
  insist(errno == 0, "start the GPU's process");
}

cudaError_t GpuProcess::run(const cudaLaunchConfig_t& grid, const KernelCall& call) {
  LaunchRequest request{grid, distance_of(call.invoke), distance_of(call.kernel), {}};
  std::ranges::copy(call.parameters, request.parameters.begin());
  const std::size_t size = offsetof(LaunchRequest, parameters) + call.parameters.size();
  char done = 0;
  if (TEMP_FAILURE_RETRY(send(socket_->get(), &request, size, MSG_NOSIGNAL)) > 0 &&
      TEMP_FAILURE_RETRY(recv(socket_->get(), &done, 1, 0)) > 0) {
    return cudaSuccess;
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  return error_for(status);
}

}  // namespace atenfuzz::emulated
