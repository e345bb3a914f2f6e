#include "harness/fuzz/explorer.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "harness/campaign/probe.hpp"
#include "harness/case/wire.hpp"
#include "harness/generate/huge_offsets.hpp"

namespace atenfuzz {
namespace {

/// As much as a case that reaches fifteen new blocks.
constexpr double kYieldOfAFault = 4;

using enum Explorer::Move;
/// Variations reach the most blocks, and provocations find the most faults.
constexpr Explorer::Move kMoves[] = {Vary,    Vary,    Vary,      Vary,    Vary,    Vary,
                                     Provoke, Provoke, Provoke,   Provoke, Provoke, Fresh,
                                     Fresh,   Fresh,   CarryOver, Splice};

/// A kept case has children for the whole campaign, and those of a large one would be slow.
bool is_lasting_parent(const Case& test_case, const Outcome& outcome) {
  return is_good_parent(test_case, outcome) && !has_large_argument(test_case);
}

}  // namespace

Explorer::Explorer(Commons& commons, const Schema& schema, Attendant& attendant, double& yield)
    : commons_(commons),
      schema_(schema),
      attendant_(attendant),
      yield_(yield),
      lore_(commons.lore[schema.index]),
      dice_(commons.deal_dice()),
      workshop_{commons.settings.bench.catalog, commons.settings.bench.target,
                commons.settings.max_elements, [this](const Case& call) { return probe(call); },
                mutate_with_libfuzzer},
      mutator_(schema, workshop_),
      entries_(commons.corpus.entries_of(schema)) {
  for (Entry* entry : entries_) {
    if (entry->is_untried) untried_.push_back(entry);
    if (entry->dtypes_to_try > 0) to_retype_.push_back(entry);
  }
}

std::string_view Explorer::breed(std::string_view kept, std::string_view other, std::size_t most,
                                 std::uint64_t /*seed*/) {
  stored_ = nullptr;
  for (; stored_ == nullptr && !untried_.empty(); untried_.pop_back()) {
    if (untried_.back()->is_untried.exchange(false)) stored_ = untried_.back();
  }
  if (stored_ != nullptr && untried_.empty()) commons_.engine.stop();
  case_ = stored_ != nullptr
              ? commons_.corpus.case_of(*stored_)
              : lore_.hazards.draw(dice_, [&] { return next_case(other.empty() ? kept : other); });
  encode(case_, bytes_);
  // A case that is too long for libFuzzer is run all the same.
  return bytes_.size() <= most ? std::string_view(bytes_) : "?";
}

Case Explorer::next_case(std::string_view kept) {
  is_retyped_ = false;
  dtype_on_trial_.reset();
  std::optional<Case> made = dice_.one_in(2) ? retyped() : std::nullopt;
  if (!made) made = bred(dice_.pick(kMoves), kept);
  return made ? std::move(*made) : fresh();
}

std::optional<Case> Explorer::bred(Move move, std::string_view kept) {
  if (move == Move::Fresh) return std::nullopt;
  if (move == Move::CarryOver) {
    const auto donor = dice_.one_in(3) ? sibling() : stranger(kept);
    return donor ? mutator_.carry_over(*donor, dice_) : std::nullopt;
  }
  std::optional<Case> base = parent(kept);
  if (!base) return std::nullopt;
  constexpr int kRarely = 1024;
  if (dice_.one_in(kRarely) && give_huge_offsets(*base, dice_.bits(), dice_)) return base;
  if (move == Move::Provoke) return mutator_.provoke(std::move(*base), dice_);
  if (move == Move::Vary) return mutator_.vary(std::move(*base), dice_);
  const auto donor = dice_.one_in(2) ? parent(kept) : sibling();
  return donor ? mutator_.splice(std::move(*base), *donor, dice_) : std::nullopt;
}

Case Explorer::fresh() {
  // The sweep's themes come first, since they are ordered by what they tell.
  constexpr std::uint64_t kOpening = 24;
  const bool is_in_turn = lore_.fresh_cases < kOpening || dice_.one_in(2);

  Theme theme = is_in_turn ? theme_at(lore_.fresh_cases++, workshop_.target.dtypes,
                                      workshop_.max_elements, dice_)
                           : mutator_.any_theme(dice_);
  dtype_on_trial_ = lore_.dtypes.put_on_trial(theme, dice_);
  return mutator_.composer().compose(theme, dice_);
}

/// A kernel is compiled once for each dtype, so a path that is new in one is likely new in all.
std::optional<Case> Explorer::retyped() {
  while (!to_retype_.empty()) {
    Entry& entry = *to_retype_.back();
    const int left = entry.dtypes_to_try;
    if (left == 0) {
      to_retype_.pop_back();
      continue;
    }
    entry.dtypes_to_try = left - 1;
    const DType dtype = reference::kAllDTypes.at(left - 1);
    if (lore_.dtypes.is_refused(dtype)) continue;
    auto made = mutator_.retype(commons_.corpus.case_of(entry), dtype, dice_);
    is_retyped_ = made.has_value();
    if (made) return made;
  }
  return std::nullopt;
}

std::optional<Case> Explorer::parent(std::string_view kept) {
  // In instrumented code libFuzzer also sees how often a loop ran, which no breakpoint does.
  if (dice_.one_in(8) && calls(kept, schema_)) return decode(kept, workshop_.catalog);
  if (!accepted_.empty() && (entries_.empty() || dice_.one_in(3))) return dice_.pick(accepted_);
  return pick(entries_);
}

std::optional<Case> Explorer::sibling() {
  const auto& siblings = commons_.siblings[schema_.index];
  if (siblings.empty()) return std::nullopt;
  return pick(commons_.corpus.entries_of(*dice_.pick(siblings)));
}

std::optional<Case> Explorer::stranger(std::string_view kept) {
  if (kept.size() > 1 && dice_.one_in(4)) return decode(kept, workshop_.catalog);
  const std::span<Entry> all = commons_.corpus.entries();
  if (all.empty()) return std::nullopt;
  const Entry& entry = dice_.pick(all);
  return entry.is_whole && entry.is_good_parent ? std::optional(commons_.corpus.case_of(entry))
                                                : std::nullopt;
}

/// Of a few, the one that was accepted, has had the fewest children, and is the smallest.
std::optional<Case> Explorer::pick(std::span<Entry* const> entries) {
  if (entries.empty()) return std::nullopt;
  const auto cost = [](const Entry* entry) {
    return (entry->is_good_parent ? 1.0 : 16.0) * (entry->children + 4.0) *
           static_cast<double>(entry->bytes.size() + 1000);
  };
  Entry* best =
      std::ranges::min({dice_.pick(entries), dice_.pick(entries), dice_.pick(entries)}, {}, cost);
  ++best->children;
  return commons_.corpus.case_of(*best);
}

void Explorer::test(std::string_view /*input*/) {
  const Verdict verdict = attendant_.examine(case_);
  for (const Fault& fault : verdict.faults) {
    if (may_damage_heap(fault)) {
      lore_.hazards.add(case_, true);
      attendant_.resign();
      commons_.engine.stop();
    }
    if (!commons_.sightings.add(Sightings::key_of(fault))) continue;
    attendant_.report(fault);
    if (commons_.feedback.guidance() != Guidance::None) yield_ += kYieldOfAFault;
  }
  if (verdict.outcome.spoils_process) commons_.engine.stop();
  learn(verdict.outcome);
}

void Explorer::learn(const Outcome& outcome) {
  constexpr std::size_t kMostAccepted = 16;
  lore_.hazards.add(case_, false);
  if (dtype_on_trial_ && stored_ == nullptr) lore_.dtypes.add(*dtype_on_trial_, outcome);
  if (stored_ != nullptr) {
    is_news(case_, outcome);
    stored_->is_good_parent = is_lasting_parent(case_, outcome);
  } else if (Entry* entry = keep_if_news(case_, outcome)) {
    keep_input();
    entries_.push_back(entry);
    if (is_retyped_) entry->dtypes_to_try = 0;
    to_retype_.push_back(entry);
  }
  if (!is_good_parent(case_, outcome)) return;
  if (accepted_.size() < kMostAccepted) {
    accepted_.push_back(std::move(case_));
  } else if (dice_.one_in(4) && !has_large_argument(case_)) {
    accepted_[dice_.below(kMostAccepted)] = std::move(case_);
  }
}

bool Explorer::is_news(const Case& test_case, const Outcome& outcome) {
  const std::size_t news = commons_.feedback.take_news(test_case, outcome).size();
  // The first call of a function is no more promising for the length of that function.
  yield_ += std::log2(1 + news);
  return news > 0;
}

Explorer::Entry* Explorer::keep_if_news(const Case& test_case, const Outcome& outcome) {
  if (!is_news(test_case, outcome)) return nullptr;
  // The call has damaged the heap. Every process reads the corpus, so this one dies instead.
  if (!is_sound(test_case)) std::abort();
  Entry* entry = commons_.corpus.add(test_case, false);
  if (entry != nullptr && is_lasting_parent(test_case, outcome)) {
    entry->is_good_parent = true;
    entry->dtypes_to_try = reference::kComputedDTypeCount;
  }
  return entry;
}

Outcome Explorer::probe(const Case& call) {
  auto outcome = probe_if_safe(call, attendant_, lore_.probe_hazards, dice_.real(0, 1));
  if (outcome) keep_if_news(call, *outcome);
  return std::move(outcome).value_or(Outcome{});
}

}  // namespace atenfuzz
