#include "harness/fuzz/faulty_calls.hpp"

#include <algorithm>

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// The share of their parameters that have the same names.
double likeness(const Schema& a, const Schema& b) {
  const auto is_shared = [&](const Parameter& it) { return b.find(it.name).has_value(); };
  return static_cast<double>(std::ranges::count_if(a.parameters, is_shared)) /
         static_cast<double>(std::max(a.parameters.size(), b.parameters.size()) + 1);
}

}  // namespace

bool FaultyCalls::add(const Finding& finding, const Case& original) {
  if (!finding.is_new() || !roots_.add(stable_hash(finding.root))) return false;
  // Each child of a hang would cost a timeout.
  if (original.is_program() || finding.kind == Violation::Kind::Hang) return true;
  Slot& slot = slots_[(*count_)++ % kMost];
  slot.schema = &original.schema();
  slot.entry = corpus_.add(original, original.schema(), false);
  return true;
}

std::optional<Call> FaultyCalls::pick_for(const Schema& schema, Rng& rng) const {
  constexpr int kSample = 8;
  const std::span<Slot> slots = slots_.items().first(std::min(count_->load(), kMost));
  const Corpus::Entry* best = nullptr;
  double most = 0;
  for (int i = 0; i < kSample && !slots.empty(); ++i) {
    const Slot& slot = rng.pick(slots);
    const Corpus::Entry* entry = slot.entry;
    if (entry == nullptr || slot.schema == &schema) continue;
    if (const double like = likeness(*slot.schema, schema); like > most) {
      most = like;
      best = entry;
    }
  }
  if (best == nullptr) return std::nullopt;
  return std::move(corpus_.case_of(*best).last());
}

}  // namespace atenfuzz
