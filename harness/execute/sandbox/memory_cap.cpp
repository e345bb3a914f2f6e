#include "harness/execute/sandbox/memory_cap.hpp"

#include <algorithm>

#include "harness/execute/sandbox/resource_limits.hpp"

namespace atenfuzz {

MemoryCap::MemoryCap(std::int64_t megabytes) {
  const rlim_t wanted = data_bytes() + (static_cast<rlim_t>(megabytes) << 20);
  getrlimit(RLIMIT_DATA, &before_);
  const rlimit lower{std::min(before_.rlim_cur, wanted), before_.rlim_max};
  setrlimit(RLIMIT_DATA, &lower);
}

}  // namespace atenfuzz
