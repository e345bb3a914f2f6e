#include "harness/fuzz/fault_counts.hpp"

#include "harness/triage/finding.hpp"

namespace atenfuzz {

FaultCounts::Key FaultCounts::key_of(const Hit& hit) {
  return stable_hash(signature_of(hit)) | 1;  // zero marks a free slot
}

bool FaultCounts::add(Key key) {
  Slot& slot = slot_of(key);
  ++slot.count;
  return !slot.is_taken.exchange(true);
}

void FaultCounts::retry(Key key) {
  constexpr int kMostRetries = 3;
  Slot& slot = slot_of(key);
  slot.is_taken = ++slot.retries >= kMostRetries;
}

FaultCounts::Slot& FaultCounts::slot_of(Key key) const {
  const std::size_t size = slots_.items().size();
  for (std::size_t step = 0; step < size; ++step) {
    Slot& slot = slots_[((key >> 1) + step) % size];
    Key held = 0;
    if (slot.key.compare_exchange_strong(held, key) || held == key) return slot;
  }
  throw Error("the campaign has met more than {} distinct faults, which is its limit", size);
}

}  // namespace atenfuzz
