// The lines of a compiler that any process of a campaign has reached.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

#include "harness/execute/sandbox/shared_set.hpp"

namespace atenfuzz {

class LineCoverage {
 public:
  /// Takes hashes of lines, and gives how many are new.
  std::uint64_t add(std::span<const std::uint32_t> lines) {
    const auto added = std::ranges::count_if(lines, std::bind_front(&SharedSet::add, &lines_));
    *count_ += added;
    return added;
  }
  std::uint64_t count() const { return *count_; }

 private:
  SharedSet lines_;
  Shared<std::atomic<std::uint64_t>> count_;
};

}  // namespace atenfuzz
