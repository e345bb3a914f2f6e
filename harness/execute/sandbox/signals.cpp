#include "harness/execute/sandbox/signals.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <span>

#include "harness/execute/sandbox/crash_record.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

constexpr int kFailedStatus = 2;

volatile std::sig_atomic_t stop_is_asked = 0;
pid_t first_process = 0;

void say(Words parts) {
  for (const std::string_view part : parts) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) return;
  }
}

/// A forked process inherits the handlers, but its parent must see how it really died.
void die_unless_first(int signal) {
  if (getpid() == first_process) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void stop_at_once(int signal) {
  die_unless_first(signal);
  say({"atenfuzz: interrupted\n"});
  _exit(kFailedStatus);
}

std::string file_mapped_at(const void* address) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const std::uintptr_t end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
    if (reinterpret_cast<std::uintptr_t>(address) >= end) continue;
    return line.substr(std::min(line.find('/'), line.size()));
  }
  return "";
}

bool is_in_target(void* frame) {
  Dl_info module{};
  return dladdr(frame, &module) != 0 &&
         contains_any(module.dli_fname, {"/ld-linux", "/libtorch", "/libc10"});
}

/// The first process runs no case, so a crash here is never a finding.
void explain_crash(int signal, siginfo_t* info, void* /*context*/) {
  die_unless_first(signal);
  std::array<void*, kStackDepth> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  // Reading past the end of a mapped file is no fault of the heap's, so it is safe to allocate.
  if (const std::string file = signal == SIGBUS ? file_mapped_at(info->si_addr) : "";
      !file.empty()) {
    say({"atenfuzz: cannot read ", file, ": it is cut short, so the installation is broken\n"});
    _exit(kFailedStatus);
  }
  const bool is_targets = std::ranges::any_of(std::span(frames).first(depth), is_in_target);
  say({"atenfuzz: ", strsignal(signal),
       is_targets ? " while a library was loaded or set up: check --torch and --load\n"
                  : " in our own code, so the fault is in atenfuzz and not in the target\n"});
  backtrace_symbols_fd(frames.data(), depth, STDERR_FILENO);
  _exit(kFailedStatus);
}

}  // namespace

void install_signal_handlers() {
  first_process = getpid();
  struct sigaction action{};
  // Not deferred, so that a forked process dies as soon as it raises the signal again.
  action.sa_flags = SA_NODEFER;
  action.sa_handler = stop_at_once;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);

  static std::array<char, std::size_t{1} << 16> handler_stack;
  const stack_t alternate{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&alternate, nullptr);
  action.sa_flags = SA_NODEFER | SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  action.sa_sigaction = explain_crash;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    sigaction(signal, &action, nullptr);
  }
  // A write past `ulimit -f` then fails as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

OrderlyStop::OrderlyStop() {
  for (std::size_t i = 0; i < kStopSignals.size(); ++i) {
    previous_[i] = std::signal(kStopSignals[i], [](int) { stop_is_asked = 1; });
    const bool is_under_nohup = kStopSignals[i] == SIGHUP && previous_[i] == SIG_IGN;
    if (is_under_nohup) std::signal(SIGHUP, SIG_IGN);
  }
}

OrderlyStop::~OrderlyStop() {
  if (stop_is_asked != 0) return;
  for (std::size_t i = 0; i < kStopSignals.size(); ++i) std::signal(kStopSignals[i], previous_[i]);
}

void OrderlyStop::throw_if_asked() {
  if (stop_is_asked != 0) throw Error("interrupted");
}

}  // namespace atenfuzz
