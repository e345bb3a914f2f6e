// A lower cap on this process's memory, for a stretch of its work.
#pragma once

#include <sys/resource.h>

#include <cstdint>

namespace atenfuzz {

class MemoryCap {
 public:
  /// Until it is destroyed, the process may allocate this much beyond what it has.
  explicit MemoryCap(std::int64_t megabytes);
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap() { setrlimit(RLIMIT_DATA, &before_); }

 private:
  rlimit before_{};
};

}  // namespace atenfuzz
