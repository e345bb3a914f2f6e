#include "harness/execute/coverage/coverage.hpp"

#include <ucontext.h>

#include <csignal>

#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

Coverage* counting = nullptr;
struct sigaction earlier_action;

#ifdef __x86_64__
greg_t& instruction_pointer(void* context) {
  return static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
}
#else
[[noreturn]] std::intptr_t& instruction_pointer(void* /*context*/) { std::abort(); }
#endif

}  // namespace

void Coverage::add(const Path& library) {
#ifndef __x86_64__
  throw Error("breakpoints are written for x86-64 alone");
#endif
  libraries_.emplace_back(library);
}

void Coverage::join() {
  if (libraries_.empty() || std::exchange(counting, this) == this) return;
  struct sigaction action{};
  action.sa_sigaction = [](int, siginfo_t*, void* context) {
    const int interrupted_errno = errno;
    // The instruction runs again: the real one, or else a trap of the library's own, which then
    // meets the handler that was there before.
    if (!counting->on_breakpoint(--instruction_pointer(context))) {
      sigaction(SIGTRAP, &earlier_action, nullptr);
    }
    errno = interrupted_errno;
  };
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  checked(sigaction(SIGTRAP, &action, &earlier_action), "handle breakpoints");
  for (const Breakpoints& library : libraries_) library.install();
}

// This may lock and allocate, although it runs in a signal handler: it interrupts only the target's
// own code, never the C library's or ours.
bool Coverage::on_breakpoint(std::uintptr_t address) {
  const std::scoped_lock hold(busy_);
  for (std::uint64_t i = 0; i < libraries_.size(); ++i) {
    const std::uint64_t offset = address - libraries_[i].address();
    const Breakpoints::Hit hit = libraries_[i].spend(offset, disassembler_);
    if (hit == Breakpoints::Hit::First) discoveries_.push_back((i << 32) | offset);
    if (hit != Breakpoints::Hit::NotOurs) return true;
  }
  return false;
}

void Coverage::take_discoveries(std::vector<std::uint64_t>& empty) {
  const std::scoped_lock hold(busy_);
  discoveries_.swap(empty);
}

void Coverage::forget() {
  for (Breakpoints& library : libraries_) library.rearm();
}

}  // namespace atenfuzz
