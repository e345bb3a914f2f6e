// Searches a fixed, seeded sequence of one overload's cases, through any deaths of its worker.
#pragma once

#include "harness/generate/example/domain.hpp"
#include "harness/generate/overload_stats.hpp"
#include "harness/search/batch_search.hpp"
#include "harness/search/case_runner.hpp"

namespace atenfuzz {

class Sweep {
 public:
  Sweep(const SearchSettings& settings, const Path& scratch);

  CaseRunner& runner() { return runner_; }
  Tally run(const Schema& schema, const CaseRunner::OnHit& on_hit);

  /// What a worker leaves for the next. Zeroed, it is ready for an overload.
  struct Progress {
    std::uint64_t next_index;
    bool is_unmade;  // a probe for the next case ended a worker, so it must be made without any
    OverloadStats stats;
    AcceptedCalls accepted;
  };

 private:
  Tally run_in_batches(const Schema& schema, const CaseRunner::OnHit& on_hit);
  /// No recipe knows a custom operator, so its valid calls are learnt from an example.
  void learn_domain(const Schema& schema);

  const SearchSettings& settings_;
  std::optional<Domain> domain_;
  Shared<Progress> progress_;
  CaseRunner runner_;
  std::optional<BatchSearch> batches_;  // for a target that compiles
};

}  // namespace atenfuzz
