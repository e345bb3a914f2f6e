#include "harness/fuzz/job.hpp"

#include "harness/case/wire.hpp"
#include "harness/fuzz/guided_source.hpp"
#include "harness/search/death.hpp"
#include "harness/triage/investigation.hpp"

namespace atenfuzz {

FuzzJob::FuzzJob(SharedFuzzState& shared, const Path& scratch)
    : shared_(shared),
      rng_(shared.new_rng()),
      searching_(shared.settings, scratch,
                 [this](std::string_view overload, WorkerSession& session) {
                   shared_.feedback.join();
                   GuidedSource source(shared_, *shared_.overloads[decode<std::size_t>(overload)],
                                       session, *yield_);
                   session.search(source, shared_.settings.scope());
                 }),
      confirming_(shared.settings, scratch) {}

std::vector<Turn> FuzzJob::work_until(Clock::time_point end) {
  std::vector<Turn> results;
  while (Clock::now() < end) {
    const std::size_t overload = unfinished_ ? *unfinished_ : shared_.schedule.next(rng_);
    results.push_back(take_turn(overload));
    // An overload's first turn runs its stored cases, and is extended until all have run.
    const bool has_untried = shared_.corpus.untried(*shared_.overloads[overload]) > 0;
    unfinished_ = has_untried ? std::optional(overload) : std::nullopt;
  }
  return results;
}

Turn FuzzJob::take_turn(std::size_t overload) {
  const Schema& schema = *shared_.overloads[overload];
  OverloadStats& stats = shared_.stats[schema.index];
  std::vector<Hit> hits;
  searching_.reset();
  *yield_ = 0;
  const Clock::time_point start = Clock::now();
  const auto death = searching_.perform(encode(overload), schema, stats, [&](Hit hit) {
    // The worker has counted the hits that it lived to report.
    if (!is_fatal(hit) || shared_.fault_counts.add(FaultCounts::key_of(hit), conditions_of(hit)))
      hits.push_back(std::move(hit));
  });
  if (death) death->record_in(stats);

  Turn turn{{schema.op, searching_.tally()}};
  for (const Hit& hit : hits) {
    const FaultCounts::Key key = turn.keys.emplace_back(FaultCounts::key_of(hit));
    const Finding& finding =
        turn.result.findings.emplace_back(investigate_alone(hit, confirming_, shared_.settings));
    shared_.fault_counts.settle(key, finding);
    if (shared_.feedback.guides() && shared_.faulty_calls.add(finding, hit.test_case))
      shared_.schedule.add_root(overload);
  }
  // The investigations count, so an overload whose faults all have known roots gets fewer turns.
  shared_.schedule.record(overload, *yield_, Seconds(Clock::now() - start).count());
  return turn;
}

}  // namespace atenfuzz
