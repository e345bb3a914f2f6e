// What a campaign runs with: the search, and what becomes of its hits.
#pragma once

#include "harness/search/settings.hpp"
#include "harness/triage/baseline.hpp"
#include "harness/triage/known.hpp"
#include "harness/triage/recorded_settings.hpp"

namespace atenfuzz {

struct Settings : SearchSettings {
  KnownFindings known;
  RecordedSettings recorded;  // in each finding
  std::size_t jobs = 1;
  Seconds time_to_minimize = Seconds::max();  // one fatal fault
  bool finishes_minimizing = false;           // even where each step takes a compilation
  Baseline* baseline = nullptr;

  /// Ends the other processes, so that their CPU time is counted.
  void close() const {
    target.close();
    if (second != nullptr) second->close();
    if (baseline != nullptr) baseline->close();
  }
};

}  // namespace atenfuzz
