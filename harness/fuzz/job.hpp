// One job of a fuzzing campaign: it deals turns to its worker, and investigates what they turn up.
#pragma once

#include <chrono>

#include "harness/fuzz/shared_state.hpp"
#include "harness/search/case_runner.hpp"

namespace atenfuzz {

class FuzzJob {
 public:
  using Clock = std::chrono::steady_clock;

  FuzzJob(SharedFuzzState& shared, const Path& scratch);

  /// Gives a `result_of` for each turn. A finding there has its `key` among the sightings too.
  Json work_until(Clock::time_point end);

 private:
  Json take_turn(std::size_t overload);
  void explore(const Schema& schema, WorkerSession& session);
  void investigate(Violation fault, Json& findings);

  SharedFuzzState& shared_;
  Rng rng_;
  std::optional<std::size_t> unfinished_;
  Shared<double> yield_;  // of the turn in progress
  CaseRunner searching_;
  CaseRunner confirming_;  // where findings are confirmed, on code without breakpoints
};

}  // namespace atenfuzz
