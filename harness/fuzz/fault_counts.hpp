// Counts each distinct fault of a campaign, so that few of its hits are investigated.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "harness/execute/sandbox/shared.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {

class FaultCounts {
 public:
  /// The id that the fault has before it is minimized.
  using Key = std::uint64_t;
  static Key key_of(const Hit& hit);
  /// The same for all the forms of an operator, for a target on which an investigation is slow.
  static Key key_of_operator(const Hit& hit);

  /// True if the caller is the one to investigate the hit that has these conditions.
  bool add(Key key, Conditions has);
  /// Takes what came of that. After a finding that fails no job, later hits get their turn: if it
  /// was unconfirmed, a few; if known or inherited, those that it does not explain.
  void settle(Key key, const Finding& finding);
  /// The same, and later hits get their turn after a new finding too.
  void explain(Key key, const Finding& finding);
  std::uint64_t count(Key key) const { return slot_of(key).count; }

 private:
  struct Slot {
    std::atomic<Key> key;
    std::atomic<std::uint64_t> count;
    std::atomic<bool> is_taken;
    std::uint8_t retries;
    std::atomic<std::uint8_t> explained_count;
    std::array<Conditions, 8> explained;
  };

  Slot& slot_of(Key key) const;

  Shared<Slot> slots_{std::size_t{1} << 18};
};

}  // namespace atenfuzz
