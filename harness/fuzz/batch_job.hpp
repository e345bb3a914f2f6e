// One job of a campaign on a target that compiles. Each turn is a batch of programs, of several
// overloads, and those that reach new lines of the compiler are kept.
#pragma once

#include "harness/fuzz/job.hpp"
#include "harness/search/batch_search.hpp"

namespace atenfuzz {

class BatchJob {
 public:
  BatchJob(SharedFuzzState& shared, const Path& scratch);

  std::vector<Turn> work_until(FuzzJob::Clock::time_point end);

 private:
  struct Source {
    std::size_t overload;
    bool is_stored;
  };

  void add_programs_of(std::size_t overload);
  std::optional<Case> parent_for(const Schema& schema);
  /// Gives what the program has yielded.
  double conclude(const Case& program, Source source, BatchSearch::Result result, Turn& turn);

  SharedFuzzState& shared_;
  Rng rng_;
  BatchSearch search_;
  CaseRunner confirming_;
  int batches_ = 0;
  bool is_differentiated_ = false;  // the batch that is being made
  std::vector<Case> batch_;
  std::vector<Source> sources_;  // of each program in it
  std::optional<std::size_t> unfinished_;
};

}  // namespace atenfuzz
