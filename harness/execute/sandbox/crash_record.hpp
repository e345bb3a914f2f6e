// Records how a process died, from its signal handler.
#pragma once

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace atenfuzz {

inline constexpr std::size_t kStackDepth = 64;

struct CrashRecord {
  int signal;
  bool hit_guard;
  std::size_t depth;
  std::array<std::uintptr_t, kStackDepth> stack;  // from the faulting instruction outwards
  std::array<char, 16384> peer_report;            // see `die_with_peer`
};

/// Sent to a process that hangs, which then leaves its stack and ends.
inline constexpr int kStackRequest = SIGUSR2;

/// Loads the unwinder, which a handler cannot safely do. Call it before forking.
void prepare_crash_records();

/// This thread's, innermost first. Each address is inside an instruction.
std::vector<std::uintptr_t> current_stack();

/// From now on a fatal signal fills in `crash`, which should be in shared memory.
void record_crashes_in(CrashRecord& crash);

/// Ends this process because the one that made its calls has ended, and leaves an account of how.
[[noreturn]] void die_with_peer(std::string_view peer_report);

}  // namespace atenfuzz
