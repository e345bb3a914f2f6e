#include "harness/fuzz/job.hpp"

#include "harness/fuzz/guided_source.hpp"
#include "harness/search/death.hpp"
#include "harness/triage/investigation.hpp"

namespace atenfuzz {
namespace {

/// Some hundreds of cases: enough to pay for the messages, and to build on the turn's own finds.
constexpr std::chrono::milliseconds kTurn{10};

}  // namespace

FuzzJob::FuzzJob(SharedFuzzState& shared, const Path& scratch)
    : shared_(shared),
      rng_(shared.new_rng()),
      searching_(shared.settings, scratch,
                 [this](std::string_view overload, WorkerSession& session) {
                   explore(*shared_.overloads[std::stoul(std::string(overload))], session);
                 }),
      confirming_(shared.settings, scratch) {}

Json FuzzJob::work_until(Clock::time_point end) {
  Json results = Json::array();
  while (Clock::now() < end) {
    const std::size_t overload = unfinished_ ? *unfinished_ : shared_.schedule.next(rng_);
    results.push_back(take_turn(overload));
    // An overload's first turn runs its stored cases, and is extended until all have run.
    const bool has_untried = shared_.corpus.untried(*shared_.overloads[overload]) > 0;
    unfinished_ = has_untried ? std::optional(overload) : std::nullopt;
  }
  return results;
}

Json FuzzJob::take_turn(std::size_t overload) {
  const Schema& schema = *shared_.overloads[overload];
  FuzzStats& stats = shared_.stats[schema.index];
  std::vector<Violation> faults;
  const auto on_fault = [&](Violation fault) {
    stats.hangs = stats.hangs || fault.kind == Violation::Kind::Hang;
    // The worker has counted the faults that it lived to report.
    if (!is_fatal(fault) || shared_.fault_counts.add(FaultCounts::key_of(fault))) {
      faults.push_back(std::move(fault));
    }
  };

  searching_.reset();
  *yield_ = 0;
  const Clock::time_point start = Clock::now();
  const auto last = searching_.perform(
      std::to_string(overload), schema,
      stats.hangs ? CaseRunner::Wait::Briefly : CaseRunner::Wait::UnlessLarge, on_fault);
  if (last)
    (last->oracle == kProbe ? stats.probe_backoff : stats.backoff).add(last->test_case, true);
  shared_.schedule.record(overload, *yield_, Seconds(Clock::now() - start).count());

  Json findings = Json::array();
  for (Violation& fault : faults) investigate(std::move(fault), findings);
  return result_of(schema, searching_.tally(), std::move(findings));
}

void FuzzJob::explore(const Schema& schema, WorkerSession& session) {
  shared_.feedback.join();
  GuidedSource source(shared_, schema, session, *yield_);
  shared_.libfuzzer.run(source, kTurn);
}

void FuzzJob::investigate(Violation fault, Json& findings) {
  const FaultCounts::Key key = FaultCounts::key_of(fault);
  Json finding = investigate_alone(std::move(fault), confirming_, shared_.settings);
  if (finding["confirmed"] == false) shared_.fault_counts.retry(key);
  finding["key"] = key;
  findings.push_back(std::move(finding));
}

}  // namespace atenfuzz
