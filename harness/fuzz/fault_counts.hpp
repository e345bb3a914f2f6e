// Counts each distinct fault of a campaign, so that only its first hit is investigated.
#pragma once

#include <atomic>
#include <cstdint>

#include "harness/execute/sandbox/shared.hpp"
#include "harness/oracle/violation.hpp"

namespace atenfuzz {

class FaultCounts {
 public:
  /// The id that the fault has before it is minimized.
  using Key = std::uint64_t;
  static Key key_of(const Hit& hit);

  /// True if the caller is the one to investigate it.
  bool add(Key key);
  /// The case may have been only a bystander, so a few later hits get their turn too.
  void retry(Key key);
  std::uint64_t count(Key key) const { return slot_of(key).count; }

 private:
  struct Slot {
    std::atomic<Key> key;
    std::atomic<std::uint64_t> count;
    std::atomic<bool> is_taken;
    std::uint8_t retries;
  };

  Slot& slot_of(Key key) const;

  Shared<Slot> slots_{std::size_t{1} << 18};
};

}  // namespace atenfuzz
