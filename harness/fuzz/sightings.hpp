// Counts each distinct fault of a campaign, so that only its first sighting is investigated.
#pragma once

#include <atomic>
#include <cstdint>

#include "harness/oracle/fault.hpp"
#include "harness/sandbox/shared.hpp"

namespace atenfuzz {

class Sightings {
 public:
  /// The id that the fault has before it is minimized.
  using Key = std::uint64_t;
  static Key key_of(const Fault& fault);

  /// True if the caller is the one to investigate it.
  bool add(Key key);
  /// The case may have been only a bystander, so a few later sightings get their turn too.
  void doubt(Key key);
  std::uint64_t count(Key key) const { return slot_of(key).count; }

 private:
  struct Slot {
    std::atomic<Key> key;
    std::atomic<std::uint64_t> count;
    std::atomic<bool> is_taken;
    std::uint8_t doubts;
  };

  Slot& slot_of(Key key) const;

  Shared<Slot> slots_{std::size_t{1} << 18};
};

}  // namespace atenfuzz
