// The cases that a campaign has kept, in memory that all its processes share.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"
#include "harness/execute/sandbox/shared.hpp"

namespace atenfuzz {

/// Cases are only ever added, and without a lock, so a worker may be killed at any moment.
class Corpus {
 public:
  static constexpr std::size_t kMostCases = std::size_t{1} << 22;
  static constexpr std::size_t kMostBytes = std::size_t{1} << 29;

  struct Entry {
    std::string_view bytes;  // as `encode` gives them
    Entry* earlier;          // of the same overload
    std::atomic<bool> is_whole;
    std::atomic<bool> is_untried;  // it comes from a file, and has not run in this campaign
    bool is_unsaved;
    bool is_good_parent;
    std::uint8_t dtypes_to_try;
    std::uint32_t children;
  };

  explicit Corpus(const Catalog& catalog);

  /// Files it under one of the overloads that it calls. Null if the corpus is full. Throws
  /// `DamagedMessage` if a call has written over it, since every process will read it.
  Entry* add(const Case& test_case, const Schema& overload, bool is_from_file);

  Case case_of(const Entry& entry) const;
  /// Newest first.
  std::vector<Entry*> entries_of(const Schema& schema) const;
  /// How many of the overload's cases are untried.
  std::size_t untried(const Schema& schema) const;
  /// Oldest first. One that is not whole is still being written, or never will be.
  std::span<Entry> entries() const;

 private:
  struct Usage {
    std::atomic<std::size_t> entries;
    std::atomic<std::size_t> bytes;
  };

  const Catalog& catalog_;
  Shared<Usage> used_;
  Shared<Entry> entries_{kMostCases};
  Shared<char> bytes_{kMostBytes};
  Shared<std::atomic<Entry*>> newest_;  // of each overload
};

}  // namespace atenfuzz
