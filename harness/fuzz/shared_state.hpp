// What all the processes of a fuzzing campaign share.
#pragma once

#include <span>

#include "harness/fuzz/corpus.hpp"
#include "harness/fuzz/fault_counts.hpp"
#include "harness/fuzz/faulty_calls.hpp"
#include "harness/fuzz/feedback.hpp"
#include "harness/fuzz/resumable_libfuzzer.hpp"
#include "harness/fuzz/schedule.hpp"
#include "harness/generate/overload_stats.hpp"
#include "harness/triage/settings.hpp"

namespace atenfuzz {

struct SharedFuzzState {
  const Settings& settings;
  std::span<const Schema* const> overloads;
  /// For each overload of the catalog, the other forms and aliases of its operator.
  std::vector<std::vector<const Schema*>> siblings;
  Corpus& corpus;
  Feedback& feedback;
  ResumableLibFuzzer libfuzzer;
  Schedule schedule{overloads.size()};
  FaultCounts fault_counts;
  FaultyCalls faulty_calls{corpus};
  Shared<OverloadStats> stats{settings.context.catalog.schemas().size()};
  Shared<std::atomic<std::uint64_t>> rngs_made{1};

  /// Choices that no other process has had.
  Rng new_rng() const { return Rng(Rng(Rng(settings.seed).bits() + (*rngs_made)++).bits()); }
};

}  // namespace atenfuzz
