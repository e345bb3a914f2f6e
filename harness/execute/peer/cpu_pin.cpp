#include "harness/execute/peer/cpu_pin.hpp"

namespace atenfuzz {

CpuPin::CpuPin() { sched_getaffinity(0, sizeof allowed_, &allowed_); }

std::optional<int> CpuPin::next_turn() {
  constexpr std::chrono::milliseconds kLease{100};
  const auto now = std::chrono::steady_clock::now();
  if (tied_until_) {
    if (now >= *tied_until_) {
      sched_setaffinity(0, sizeof allowed_, &allowed_);
      tied_until_.reset();
    }
    return std::nullopt;
  }
  const int processor = sched_getcpu();
  cpu_set_t only{};
  CPU_SET(processor, &only);
  if (sched_setaffinity(0, sizeof only, &only) != 0) return std::nullopt;
  tied_until_ = now + kLease;
  return processor;
}

}  // namespace atenfuzz
