// Gathers what a campaign's jobs send, in the first process, and saves the corpus.
#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "harness/fuzz/fuzz.hpp"
#include "harness/fuzz/job.hpp"
#include "harness/fuzz/shared_state.hpp"

namespace atenfuzz {

class ResultCollector {
 public:
  ResultCollector(const SharedFuzzState& shared, const FuzzPlan& plan,
                  const OnOverload& on_overload, const OnProgress& on_progress)
      : shared_(shared), plan_(plan), on_overload_(on_overload), on_progress_(on_progress) {}

  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  void add_round(std::vector<Turn> turns);
  /// Reports the last counts, and saves the last cases.
  void close();

 private:
  /// Several hits may shrink to one finding.
  struct Found {
    Finding finding;
    std::set<FaultCounts::Key> keys;
    std::uint64_t reported = 0;  // of its hits
  };

  Seconds elapsed() const { return std::chrono::steady_clock::now() - start; }
  /// The finding, with the hits that have not been reported yet.
  Finding with_new_hits(Found& found) const;
  void report_progress();
  void save_corpus();

  const SharedFuzzState& shared_;
  const FuzzPlan& plan_;
  const OnOverload& on_overload_;
  const OnProgress& on_progress_;
  std::map<std::string, Found> found_;
  Json growth_ = Json::array();
  Seconds last_saved_{0};
};

}  // namespace atenfuzz
