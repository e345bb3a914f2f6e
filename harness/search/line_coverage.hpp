// The lines of a compiler that any process of a campaign has reached.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>

#include "harness/execute/sandbox/shared.hpp"

namespace atenfuzz {

class LineCoverage {
 public:
  /// Takes hashes of lines, and gives how many are new.
  std::uint64_t add(std::span<const std::uint32_t> lines) {
    const auto added = std::ranges::count_if(lines, [&](std::uint32_t line) {
      const std::uint64_t bit = std::uint64_t{1} << (line % 64);
      return (bits_[line % kBits / 64].fetch_or(bit) & bit) == 0;
    });
    *count_ += added;
    return added;
  }
  std::uint64_t count() const { return *count_; }

 private:
  static constexpr std::size_t kBits = std::size_t{1} << 27;

  Shared<std::atomic<std::uint64_t>> bits_{kBits / 64};
  Shared<std::atomic<std::uint64_t>> count_;
};

}  // namespace atenfuzz
