#include "harness/fuzz/batch_job.hpp"

#include <cmath>

#include "harness/triage/investigation.hpp"

namespace atenfuzz {

BatchJob::BatchJob(SharedFuzzState& shared, const Path& scratch)
    : shared_(shared),
      rng_(shared.new_rng()),
      search_(shared.settings, scratch),
      confirming_(shared.settings, scratch) {}

std::optional<Case> BatchJob::parent_for(const Schema& schema) {
  const std::vector<Corpus::Entry*> entries = shared_.corpus.entries_of(schema);
  if (entries.empty() || !rng_.one_in(3)) return std::nullopt;
  const Corpus::Entry* entry = rng_.pick(entries);
  return entry->is_good_parent ? std::optional(shared_.corpus.case_of(*entry)) : std::nullopt;
}

/// Its stored cases come first, and it has further turns until all of them have run.
void BatchJob::add_programs_of(std::size_t overload) {
  constexpr int kProgramsOfATurn = 4;
  const Schema& schema = *shared_.overloads[overload];
  for (Corpus::Entry* entry : shared_.corpus.entries_of(schema)) {
    if (batch_.size() >= search_.batch_size() || !entry->is_untried.exchange(false)) continue;
    entry->is_good_parent = true;
    batch_.push_back(shared_.corpus.case_of(*entry));
    sources_.push_back({overload, true});
  }
  unfinished_ = shared_.corpus.untried(schema) > 0 ? std::optional(overload) : std::nullopt;
  for (int i = 0; i < kProgramsOfATurn && !unfinished_; ++i) {
    std::optional<Case> made =
        search_.make(schema, rng_.bits(), is_differentiated_, parent_for(schema));
    // So that an overload of which eager accepts nothing does not look promising.
    if (!made) return shared_.schedule.record(overload, 0, 1);
    batch_.push_back(std::move(*made));
    sources_.push_back({overload, false});
  }
}

double BatchJob::conclude(const Case& program, Source source, BatchSearch::Result result,
                          Turn& turn) {
  const Schema& schema = *shared_.overloads[source.overload];
  const std::uint64_t news = shared_.feedback.news_of_program(program, result.tally);
  double yield = std::log2(1 + news);
  turn.result = {schema.op, result.tally};
  if (news > 0 && !source.is_stored) {
    // The children of a program that has a fault would mostly have it too.
    if (Corpus::Entry* entry = shared_.corpus.add(program, schema, false))
      entry->is_good_parent = result.hits.empty() && result.tally.compared > 0;
  }
  for (Hit& hit : result.hits) {
    const FaultCounts::Key key = FaultCounts::key_of_operator(hit);
    if (!shared_.fault_counts.add(key, conditions_of(hit))) continue;
    turn.keys.push_back(key);
    const Finding& finding = turn.result.findings.emplace_back(
        investigate_alone(std::move(hit), confirming_, shared_.settings));
    shared_.fault_counts.explain(key, finding);
    yield += shared_.feedback.guides() ? 4 : 0;
  }
  return yield;
}

std::vector<Turn> BatchJob::work_until(FuzzJob::Clock::time_point end) {
  std::vector<Turn> turns;
  while (FuzzJob::Clock::now() < end) {
    is_differentiated_ = ++batches_ % 5 == 3;
    // With few overloads that can be tested, a batch may never fill.
    for (int tries = 0; tries < 256 && batch_.size() < search_.batch_size(); ++tries)
      add_programs_of(unfinished_ ? *unfinished_ : shared_.schedule.next(rng_));
    const auto start = FuzzJob::Clock::now();
    std::vector<BatchSearch::Result> results = search_.examine(batch_);
    const Seconds spent = FuzzJob::Clock::now() - start;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const double yield =
          conclude(batch_[i], sources_[i], std::move(results[i]), turns.emplace_back());
      shared_.schedule.record(sources_[i].overload, yield,
                              spent.count() / static_cast<double>(results.size()));
    }
    batch_.clear();
    sources_.clear();
  }
  return turns;
}

}  // namespace atenfuzz
