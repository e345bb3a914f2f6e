#include "harness/execute/sandbox/crash_record.hpp"

#include <execinfo.h>
#include <unistd.h>

#include "harness/execute/sandbox/guarded_memory.hpp"

namespace atenfuzz {
namespace {

CrashRecord* destination = nullptr;

void on_fatal_signal(int signal, siginfo_t* info, void* /*context*/) {
  CrashRecord& crash = *destination;
  crash.signal = signal;
  crash.hit_guard = signal == SIGSEGV && guarded_memory::is_guard(info->si_addr);

  constexpr int kHandlerFrames = 2;  // this function, and the kernel's trampoline
  std::array<void*, kStackDepth + kHandlerFrames> frames{};
  const int count = backtrace(frames.data(), frames.size());
  for (int i = kHandlerFrames; i < count; ++i) {
    // A return address is just past its call, which may have been its function's last instruction.
    const std::uintptr_t back = i == kHandlerFrames ? 0 : 1;
    crash.stack[crash.depth++] = reinterpret_cast<std::uintptr_t>(frames[i]) - back;
  }
  _exit(1);
}

}  // namespace

void prepare_crash_records() {
  void* frame = nullptr;
  backtrace(&frame, 1);
}

std::vector<std::uintptr_t> current_stack() {
  std::array<void*, kStackDepth> frames{};
  std::vector<std::uintptr_t> stack(backtrace(frames.data(), frames.size()));
  for (std::size_t i = 0; i < stack.size(); ++i)
    stack[i] = reinterpret_cast<std::uintptr_t>(frames[i]) - 1;
  return stack;
}

void die_with_peer(std::string_view peer_report) {
  peer_report.copy(destination->peer_report.data(), destination->peer_report.size() - 1);
  _exit(1);
}

void record_crashes_in(CrashRecord& crash) {
  destination = &crash;
  // The handler has a stack of its own, so that it survives a stack overflow.
  static std::array<char, std::size_t{1} << 16> handler_stack;
  const stack_t alternate{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&alternate, nullptr);

  struct sigaction action{};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, kStackRequest}) {
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace atenfuzz
