#include "harness/fuzz/fault_counts.hpp"

#include <algorithm>
#include <bit>

namespace atenfuzz {

FaultCounts::Key FaultCounts::key_of(const Hit& hit) {
  return stable_hash(signature_of(hit)) | 1;  // zero marks a free slot
}

FaultCounts::Key FaultCounts::key_of_operator(const Hit& hit) {
  return stable_hash(fmt::format("{} {} {}", hit.test_case.schema().base_operator(), hit.symptom,
                                 hit.site)) |
         1;
}

bool FaultCounts::add(Key key, Conditions has) {
  Slot& slot = slot_of(key);
  const std::uint64_t count = ++slot.count;
  // Conditions do not tell all: the call may be valid now, or the baseline may pass this one.
  const bool is_sampled = std::has_single_bit(count) && std::countr_zero(count) % 3 == 0;
  const auto explains = [&](Conditions needed) { return has.includes(needed); };
  if (!is_sampled &&
      std::ranges::any_of(std::span(slot.explained).first(slot.explained_count), explains))
    return false;
  return !slot.is_taken.exchange(true);
}

void FaultCounts::settle(Key key, const Finding& finding) {
  if (!finding.is_new()) explain(key, finding);
}

void FaultCounts::explain(Key key, const Finding& finding) {
  constexpr int kMostRetries = 3;
  Slot& slot = slot_of(key);
  if (finding.confirmed) {
    const std::size_t count = slot.explained_count;
    const Conditions needed = finding.trigger->conditions;
    if (std::ranges::count(std::span(slot.explained).first(count), needed) == 0) {
      // The last place takes one that explains every hit, which leaves only the sampled ones.
      slot.explained.at(std::min(count, slot.explained.size() - 1)) =
          count + 1 < slot.explained.size() ? needed : Conditions();
      slot.explained_count = std::min(count + 1, slot.explained.size());
    }
  }
  slot.is_taken = !finding.confirmed && ++slot.retries >= kMostRetries;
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
