// The calls that have shown a campaign a new root. Operators with like parameters are often written
// alike, and so have like faults.
#pragma once

#include <atomic>
#include <optional>

#include "harness/execute/sandbox/shared_set.hpp"
#include "harness/fuzz/corpus.hpp"
#include "harness/generate/rng.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {

class FaultyCalls {
 public:
  /// They are kept in the corpus too, so one that killed its worker is a parent like any other.
  explicit FaultyCalls(Corpus& corpus) : corpus_(corpus) {}

  /// Takes a finding, and the case as it was before it was minimized. False unless it fails the job
  /// and its root is new.
  bool add(const Finding& finding, const Case& original);

  /// Of a few calls of other overloads, the one whose parameters are most like this overload's.
  std::optional<Call> pick_for(const Schema& schema, Rng& rng) const;

 private:
  static constexpr std::size_t kMost = std::size_t{1} << 16;

  struct Slot {
    const Schema* schema;
    std::atomic<const Corpus::Entry*> entry;  // null until the slot is whole
  };

  Corpus& corpus_;
  SharedSet roots_;
  Shared<Slot> slots_{kMost};
  Shared<std::atomic<std::size_t>> count_;
};

}  // namespace atenfuzz
