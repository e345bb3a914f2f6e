#include "harness/fuzz/guided_source.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "harness/case/wire.hpp"

namespace atenfuzz {
namespace {

/// A kept case has children for the whole campaign, and those of a large one would be slow.
bool is_lasting_parent(const Case& test_case, const Observation& observed) {
  return is_good_parent(test_case, observed) && !has_large_argument(test_case);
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
      context_(session.generator_context(std::bind_front(&GuidedSource::probe, this))),
      mutator_(schema, context_),
      programs_(mutator_.builder(), stats_),
      entries_(shared.corpus.entries_of(schema)) {
  context_.mutate_integer = mutate_with_libfuzzer;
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
  const std::string_view offered = other.empty() ? kept : other;
  if (stored_ != nullptr) {
    case_ = shared_.corpus.case_of(*stored_);
  } else {
    case_ = next_case(offered);
    // A death costs as much as a thousand calls, so a case like those that had one may be drawn
    // again.
    for (int i = 0; i < 8 && rng_.real(0, 1) >= stats_.backoff_for(case_).allowance(case_); ++i)
      case_ = next_case(offered);
  }
  encode(case_, bytes_);
  // A case that is too long for libFuzzer is run all the same.
  return bytes_.size() <= most ? std::string_view(bytes_) : "?";
}

Case GuidedSource::next_case(std::string_view kept) {
  is_retyped_ = false;
  dtype_on_trial_.reset();
  const Parents parents{[&] { return parent(kept); }, [&] { return sibling(); },
                        [&] { return any_other(kept); }};
  if (auto made = seek_fault(parents)) return std::move(*made);
  // Half as often as in a sweep, since programs that are kept have children too.
  if (programs_.is_due(rng_.below(1024)) && (!schema_.has_kernel || rng_.one_in(2))) {
    ++stats_.programs;
    const auto accepted_call = [&]() -> std::optional<Call> {
      const std::optional<Case> picked = parent(kept);
      return picked && !picked->is_program() ? std::optional(picked->last()) : std::nullopt;
    };
    return programs_.make(accepted_call, rng_);
  }
  std::optional<Case> made = rng_.one_in(2) ? retyped() : std::nullopt;
  if (!made) made = mutator_.mutate(parents, rng_);
  return made ? std::move(*made) : fresh();
}

/// These two moves find the most roots in a second, and the fewest blocks.
std::optional<Case> GuidedSource::seek_fault(const Parents& parents) {
  if (!shared_.feedback.guides()) return std::nullopt;
  // Up to half of the cases, the longer that the overload has reached nothing new.
  constexpr std::int64_t kLongWait = 30;
  if (rng_.one_in(2) && rng_.below(stats_.cases_without_news + kLongWait) >= kLongWait)
    return mutator_.edge_case(parents, rng_);
  const auto faulty = rng_.one_in(4) ? shared_.faulty_calls.pick_for(schema_, rng_) : std::nullopt;
  return faulty ? mutator_.imitate(*faulty, parents, rng_) : std::nullopt;
}

Case GuidedSource::fresh() {
  // The sweep's themes come first, since they are ordered by what they tell.
  constexpr std::uint64_t kOpening = 24;
  const bool is_in_turn = stats_.fresh_cases < kOpening || rng_.one_in(2);

  Theme theme = is_in_turn ? theme_at(stats_.fresh_cases++, context_.target.dtypes,
                                      context_.max_elements, rng_)
                           : mutator_.any_theme(rng_);
  dtype_on_trial_ = stats_.dtypes.put_on_trial(theme, rng_);
  Call call = mutator_.builder().build(theme, rng_);
  mutator_.builder().restrict_dtypes(call, rng_);
  return Case(std::move(call));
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
    const DType dtype = context_.target.dtypes.at(left - 1);
    if (stats_.dtypes.is_refused(dtype)) continue;
    auto made = mutator_.retype(shared_.corpus.case_of(entry).last(), dtype, rng_);
    is_retyped_ = made.has_value();
    if (made) return Case(std::move(*made));
  }
  return std::nullopt;
}

std::optional<Case> GuidedSource::parent(std::string_view kept) {
  // In instrumented code libFuzzer also sees how often a loop ran, which no breakpoint does.
  if (kept.size() > 1 && rng_.one_in(8)) {
    Case offered = decode<Case>(kept, &context_.catalog);
    if (&offered.schema() == &schema_) return offered;
  }
  if (!accepted_.empty() && (entries_.empty() || rng_.one_in(3))) return rng_.pick(accepted_);
  return pick(entries_);
}

std::optional<Case> GuidedSource::sibling() {
  const auto& siblings = shared_.siblings[schema_.index];
  if (siblings.empty()) return std::nullopt;
  return pick(shared_.corpus.entries_of(*rng_.pick(siblings)));
}

std::optional<Case> GuidedSource::any_other(std::string_view kept) {
  if (kept.size() > 1 && rng_.one_in(4)) return decode<Case>(kept, &context_.catalog);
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

void GuidedSource::drive(const std::function<bool()>& step) {
  // Some hundreds of cases: enough to pay for the messages, and to build on the turn's own finds.
  constexpr std::chrono::milliseconds kTurn{10};
  step_ = &step;
  shared_.libfuzzer.run(*this, kTurn);
}

void GuidedSource::test(std::string_view /*input*/) {
  if (!(*step_)()) shared_.libfuzzer.stop();
}

bool GuidedSource::wants(const Hit& hit) {
  if (may_damage_heap(hit)) {
    stats_.backoff_for(hit.test_case).add(hit.test_case, true);
    session_.ask_for_replacement();
    shared_.libfuzzer.stop();
  }
  return shared_.fault_counts.add(FaultCounts::key_of(hit), conditions_of(hit));
}

void GuidedSource::learn(Case test_case, const Observation& observed) {
  constexpr std::size_t kMostAccepted = 16;
  stats_.backoff_for(test_case).add(test_case, false);
  programs_.learn(observed);
  if (dtype_on_trial_ && stored_ == nullptr) stats_.dtypes.add(*dtype_on_trial_, observed);
  if (stored_ != nullptr) {
    is_news(test_case, observed);
    stored_->is_good_parent = is_lasting_parent(test_case, observed);
  } else if (Entry* entry = keep_if_news(test_case, schema_, observed)) {
    keep_input();
    entries_.push_back(entry);
    if (is_retyped_) entry->dtypes_to_try = 0;
    to_retype_.push_back(entry);
  }
  if (!is_good_parent(test_case, observed)) return;
  if (accepted_.size() < kMostAccepted) {
    accepted_.push_back(std::move(test_case));
  } else if (rng_.one_in(4) && !has_large_argument(test_case)) {
    accepted_[rng_.below(kMostAccepted)] = std::move(test_case);
  }
}

bool GuidedSource::is_news(const Case& test_case, const Observation& observed) {
  const std::size_t news = shared_.feedback.take_news(test_case, observed).size();
  // The first call of a function is no more promising for the length of that function.
  yield_ += std::log2(1 + news);
  stats_.cases_without_news =
      news > 0 ? stats_.cases_without_news / 2 : stats_.cases_without_news + 1;
  return news > 0;
}

GuidedSource::Entry* GuidedSource::keep_if_news(const Case& test_case, const Schema& overload,
                                                const Observation& observed) {
  if (!is_news(test_case, observed)) return nullptr;
  // The call has damaged the heap. Every process reads the corpus, so this one dies instead.
  if (!test_case.is_sound() || !std::ranges::all_of(test_case.calls, &Call::is_sound)) std::abort();
  Entry* entry = shared_.corpus.add(test_case, overload, false);
  if (entry != nullptr && is_lasting_parent(test_case, observed)) {
    entry->is_good_parent = true;
    if (!test_case.is_program()) entry->dtypes_to_try = context_.target.interpreted_dtype_count();
  }
  return entry;
}

Observation GuidedSource::probe(const Case& call) {
  auto observed = session_.probe(call, stats_.probe_backoff, rng_.real(0, 1));
  if (observed) keep_if_news(call, call.schema(), *observed);
  return std::move(observed).value_or(Observation{});
}

}  // namespace atenfuzz
