// What every format says of a run. Its text is not yet made safe for any of them.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/report/reproducer/shortest.hpp"
#include "harness/report/stored_run.hpp"
#include "harness/triage/ranking.hpp"

namespace atenfuzz {

struct RunReport {
  /// The run must outlive this. It may be findings alone, with no summary.
  RunReport(const StoredRun& run, TrialOptions trials);

  /// "2 new findings in 1 root", or "No new finding".
  std::string verdict() const;

  /// For each root's first finding, the shortest reproducer that shows the fault. It runs them,
  /// which takes seconds.
  std::vector<std::optional<std::string>> reproducers_of(std::span<const Root> some) const;

  TrialOptions trials;
  std::string summary_file;  // for errors
  Json summary;              // it has `target` and `ops` at least
  std::vector<Root> roots;   // those with a new finding first, and then the worst
  std::vector<const Finding*> unconfirmed;
  std::size_t fresh = 0;
  /// What was tested, and what it was compared with.
  std::string subject;
  /// Why the run must not pass, whatever it found.
  std::optional<std::string> trouble;
  std::vector<std::pair<std::string, std::uint64_t>> totals;
  /// A line for each known entry that has stopped failing.
  std::vector<std::string> stale;
};

/// The Python reproducer. One finding that has none costs a warning, and not the whole report.
std::optional<std::string> reproducer_if_any(const Finding& finding);

}  // namespace atenfuzz
