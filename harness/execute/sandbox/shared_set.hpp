// A set of hashes that all the processes of a campaign add to.
#pragma once

#include <atomic>
#include <cstdint>

#include "harness/execute/sandbox/shared.hpp"

namespace atenfuzz {

/// It keeps only the low bits of each, so a hash may rarely pass for one that it has.
class SharedSet {
 public:
  /// Whether it was new.
  bool add(std::uint64_t hash) {
    std::atomic<std::uint64_t>& word = words_[hash % kBits / 64];
    const std::uint64_t bit = std::uint64_t{1} << (hash % 64);
    return (word.load(std::memory_order_relaxed) & bit) == 0 && (word.fetch_or(bit) & bit) == 0;
  }
  void clear() {
    for (auto& word : words_.items()) word = 0;
  }

 private:
  static constexpr std::size_t kBits = std::size_t{1} << 27;

  Shared<std::atomic<std::uint64_t>> words_{kBits / 64};
};

}  // namespace atenfuzz
