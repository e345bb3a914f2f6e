// One job of a fuzzing campaign: it deals turns to its worker, and investigates what they turn up.
#pragma once

#include <chrono>

#include "harness/campaign/lab.hpp"
#include "harness/fuzz/commons.hpp"

namespace atenfuzz {

class Scout {
 public:
  using Clock = std::chrono::steady_clock;

  Scout(Commons& commons, const Path& scratch);

  /// Gives a `result_of` for each turn. A finding there has its `key` among the sightings too.
  Json work_until(Clock::time_point end);

 private:
  Json take_turn(std::size_t overload);
  void explore(const Schema& schema, Attendant& attendant);
  void investigate(Fault fault, Json& findings);

  Commons& commons_;
  Dice dice_;
  std::optional<std::size_t> unfinished_;
  Shared<double> yield_;  // of the turn in progress
  Lab field_;
  Lab court_;  // where findings are confirmed, on code without breakpoints
};

}  // namespace atenfuzz
