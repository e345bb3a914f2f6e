// Keeps a worker on one processor, which its peer can then share.
#pragma once

#include <sched.h>

#include <chrono>
#include <optional>

namespace atenfuzz {

/// A worker and its peer take turns, and waking a second processor for each turn costs a third of
/// a quick call. The worker is let go now and then for a call, so that the scheduler can move it
/// off a busy processor.
class CpuPin {
 public:
  CpuPin();

  /// To be asked before each call. Gives the processor, if this process has just been tied to one.
  std::optional<int> next_turn();

 private:
  cpu_set_t allowed_{};
  std::optional<std::chrono::steady_clock::time_point> tied_until_;
};

}  // namespace atenfuzz
