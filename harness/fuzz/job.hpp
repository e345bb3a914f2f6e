// One job of a fuzzing campaign: it gives turns to its worker, and investigates what they turn up.
#pragma once

#include <chrono>

#include "harness/campaign/campaign.hpp"
#include "harness/fuzz/shared_state.hpp"
#include "harness/search/case_runner.hpp"

namespace atenfuzz {

struct Turn {
  OverloadResult result;
  std::vector<FaultCounts::Key> keys;  // one for each finding

  static auto members(auto& self) { return std::tie(self.result, self.keys); }
};

class FuzzJob {
 public:
  using Clock = std::chrono::steady_clock;

  FuzzJob(SharedFuzzState& shared, const Path& scratch);

  std::vector<Turn> work_until(Clock::time_point end);

 private:
  Turn take_turn(std::size_t overload);

  SharedFuzzState& shared_;
  Rng rng_;
  std::optional<std::size_t> unfinished_;
  Shared<double> yield_;  // of the turn in progress
  CaseRunner searching_;
  CaseRunner confirming_;  // where findings are confirmed, on code without breakpoints
};

}  // namespace atenfuzz
