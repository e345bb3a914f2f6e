// Runs cases one at a time in a sandbox, and tells which features each was the first to show.
#pragma once

#include <vector>

#include "harness/fuzz/feedback.hpp"
#include "harness/search/case_runner.hpp"

namespace atenfuzz {

class Tracer {
 public:
  struct Trace {
    std::span<const std::uint64_t> news;  // until the next case. A fatal one has none
    std::vector<Hit> hits;
    bool is_whole = true;  // or else a worker was killed from outside, and some news is lost
  };

  Tracer(const Settings& settings, Feedback& feedback, const Path& scratch);

  /// Takes a case of that overload as `encode` gives it.
  Trace run(const Schema& schema, std::string_view bytes);

  /// Makes every feature new again.
  void forget();

 private:
  void run_in_worker(std::string_view bytes, WorkerSession& session);

  const Settings& settings_;
  Feedback& feedback_;
  Shared<std::uint64_t> news_{std::size_t{1} << 20};
  Shared<std::size_t> news_count_;
  CaseRunner runner_;
};

}  // namespace atenfuzz
