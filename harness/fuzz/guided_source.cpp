#include "harness/fuzz/guided_source.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "harness/case/wire.hpp"
#include "harness/generate/huge_offsets.hpp"
#include "harness/search/probe.hpp"

namespace atenfuzz {
namespace {

/// As much as a case that reaches fifteen new blocks.
constexpr double kYieldOfAFault = 4;

using enum GuidedSource::Move;
/// Variations reach the most blocks, and provocations find the most faults.
constexpr GuidedSource::Move kMoves[] = {
    Vary,       Vary,       Vary,       Vary,  Vary,  Vary,  PushToEdge, PushToEdge,
    PushToEdge, PushToEdge, PushToEdge, Fresh, Fresh, Fresh, CarryOver,  Splice};

/// A kept case has children for the whole campaign, and those of a large one would be slow.
bool is_lasting_parent(const Case& test_case, const Observation& outcome) {
  return is_good_parent(test_case, outcome) && !has_large_argument(test_case);
}

}  // namespace

GuidedSource::GuidedSource(SharedFuzzState& shared, const Schema& schema, WorkerSession& session,
                           double& yield)
    : shared_(shared),
      schema_(schema),
      session_(session),
      yield_(yield),
      stats_(shared.stats[schema.index]),
      rng_(shared.new_rng()),
      context_{shared.settings.context.catalog, shared.settings.context.target,
               shared.settings.max_elements, [this](const Case& call) { return probe(call); },
               mutate_with_libfuzzer},
      mutator_(schema, context_),
      entries_(shared.corpus.entries_of(schema)) {
  for (Entry* entry : entries_) {
    if (entry->is_untried) untried_.push_back(entry);
    if (entry->dtypes_to_try > 0) to_retype_.push_back(entry);
  }
}

std::string_view GuidedSource::mutate(std::string_view kept, std::string_view other,
                                      std::size_t most, std::uint64_t /*seed*/) {
  stored_ = nullptr;
  for (; stored_ == nullptr && !untried_.empty(); untried_.pop_back()) {
    if (untried_.back()->is_untried.exchange(false)) stored_ = untried_.back();
  }
  if (stored_ != nullptr && untried_.empty()) shared_.libfuzzer.stop();
  case_ = stored_ != nullptr
              ? shared_.corpus.case_of(*stored_)
              : stats_.backoff.draw(rng_, [&] { return next_case(other.empty() ? kept : other); });
  encode(case_, bytes_);
  // A case that is too long for libFuzzer is run all the same.
  return bytes_.size() <= most ? std::string_view(bytes_) : "?";
}

Case GuidedSource::next_case(std::string_view kept) {
  is_retyped_ = false;
  dtype_on_trial_.reset();
  std::optional<Case> made = rng_.one_in(2) ? retyped() : std::nullopt;
  if (!made) made = mutated(rng_.pick(kMoves), kept);
  return made ? std::move(*made) : fresh();
}

std::optional<Case> GuidedSource::mutated(Move move, std::string_view kept) {
  if (move == Move::Fresh) return std::nullopt;
  if (move == Move::CarryOver) {
    const auto donor = rng_.one_in(3) ? sibling() : any_other(kept);
    return donor ? mutator_.carry_over(*donor, rng_) : std::nullopt;
  }
  std::optional<Case> base = parent(kept);
  if (!base) return std::nullopt;
  constexpr int kRarely = 1024;
  if (rng_.one_in(kRarely) && give_huge_offsets(*base, rng_.bits(), rng_)) return base;
  if (move == Move::PushToEdge) return mutator_.push_to_edge(std::move(*base), rng_);
  if (move == Move::Vary) return mutator_.vary(std::move(*base), rng_);
  const auto donor = rng_.one_in(2) ? parent(kept) : sibling();
  return donor ? mutator_.splice(std::move(*base), *donor, rng_) : std::nullopt;
}

Case GuidedSource::fresh() {
  // The sweep's themes come first, since they are ordered by what they tell.
  constexpr std::uint64_t kOpening = 24;
  const bool is_in_turn = stats_.fresh_cases < kOpening || rng_.one_in(2);

  Theme theme = is_in_turn ? theme_at(stats_.fresh_cases++, context_.target.dtypes,
                                      context_.max_elements, rng_)
                           : mutator_.any_theme(rng_);
  dtype_on_trial_ = stats_.dtypes.put_on_trial(theme, rng_);
  return mutator_.builder().build(theme, rng_);
}

/// A kernel is compiled once for each dtype, so a path that is new in one is likely new in all.
std::optional<Case> GuidedSource::retyped() {
  while (!to_retype_.empty()) {
    Entry& entry = *to_retype_.back();
    const int left = entry.dtypes_to_try;
    if (left == 0) {
      to_retype_.pop_back();
      continue;
    }
    entry.dtypes_to_try = left - 1;
    const DType dtype = reference::kAllDTypes.at(left - 1);
    if (stats_.dtypes.is_refused(dtype)) continue;
    auto made = mutator_.retype(shared_.corpus.case_of(entry), dtype, rng_);
    is_retyped_ = made.has_value();
    if (made) return made;
  }
  return std::nullopt;
}

std::optional<Case> GuidedSource::parent(std::string_view kept) {
  // In instrumented code libFuzzer also sees how often a loop ran, which no breakpoint does.
  if (rng_.one_in(8) && calls(kept, schema_)) return decode(kept, context_.catalog);
  if (!accepted_.empty() && (entries_.empty() || rng_.one_in(3))) return rng_.pick(accepted_);
  return pick(entries_);
}

std::optional<Case> GuidedSource::sibling() {
  const auto& siblings = shared_.siblings[schema_.index];
  if (siblings.empty()) return std::nullopt;
  return pick(shared_.corpus.entries_of(*rng_.pick(siblings)));
}

std::optional<Case> GuidedSource::any_other(std::string_view kept) {
  if (kept.size() > 1 && rng_.one_in(4)) return decode(kept, context_.catalog);
  const std::span<Entry> all = shared_.corpus.entries();
  if (all.empty()) return std::nullopt;
  const Entry& entry = rng_.pick(all);
  return entry.is_whole && entry.is_good_parent ? std::optional(shared_.corpus.case_of(entry))
                                                : std::nullopt;
}

/// Of a few, the one that was accepted, has had the fewest children, and is the smallest.
std::optional<Case> GuidedSource::pick(std::span<Entry* const> entries) {
  if (entries.empty()) return std::nullopt;
  const auto cost = [](const Entry* entry) {
    return (entry->is_good_parent ? 1.0 : 16.0) * (entry->children + 4.0) *
           static_cast<double>(entry->bytes.size() + 1000);
  };
  Entry* best =
      std::ranges::min({rng_.pick(entries), rng_.pick(entries), rng_.pick(entries)}, {}, cost);
  ++best->children;
  return shared_.corpus.case_of(*best);
}

void GuidedSource::test(std::string_view /*input*/) {
  const Verdict verdict = session_.examine(case_);
  for (const Violation& fault : verdict.faults) {
    if (may_damage_heap(fault)) {
      stats_.backoff.add(case_, true);
      session_.ask_for_replacement();
      shared_.libfuzzer.stop();
    }
    if (!shared_.fault_counts.add(FaultCounts::key_of(fault))) continue;
    session_.report(fault);
    if (shared_.feedback.guidance() != Guidance::None) yield_ += kYieldOfAFault;
  }
  if (verdict.outcome.spoils_process) shared_.libfuzzer.stop();
  learn(verdict.outcome);
}

void GuidedSource::learn(const Observation& outcome) {
  constexpr std::size_t kMostAccepted = 16;
  stats_.backoff.add(case_, false);
  if (dtype_on_trial_ && stored_ == nullptr) stats_.dtypes.add(*dtype_on_trial_, outcome);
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
  } else if (rng_.one_in(4) && !has_large_argument(case_)) {
    accepted_[rng_.below(kMostAccepted)] = std::move(case_);
  }
}

bool GuidedSource::is_news(const Case& test_case, const Observation& outcome) {
  const std::size_t news = shared_.feedback.take_news(test_case, outcome).size();
  // The first call of a function is no more promising for the length of that function.
  yield_ += std::log2(1 + news);
  return news > 0;
}

GuidedSource::Entry* GuidedSource::keep_if_news(const Case& test_case, const Observation& outcome) {
  if (!is_news(test_case, outcome)) return nullptr;
  // The call has damaged the heap. Every process reads the corpus, so this one dies instead.
  if (!is_sound(test_case)) std::abort();
  Entry* entry = shared_.corpus.add(test_case, false);
  if (entry != nullptr && is_lasting_parent(test_case, outcome)) {
    entry->is_good_parent = true;
    entry->dtypes_to_try = reference::kComputedDTypeCount;
  }
  return entry;
}

Observation GuidedSource::probe(const Case& call) {
  auto outcome = probe_if_safe(call, session_, stats_.probe_backoff, rng_.real(0, 1));
  if (outcome) keep_if_news(call, *outcome);
  return std::move(outcome).value_or(Observation{});
}

}  // namespace atenfuzz
