// What every format says of a run. Its text is not yet made safe for any of them.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/report/stored_run.hpp"
#include "harness/triage/causes.hpp"

namespace atenfuzz {

struct RunReport {
  /// The run must outlive this. It may be findings alone, with no summary.
  explicit RunReport(const StoredRun& run);

  /// "2 new findings in 1 cause", or "No new finding".
  std::string verdict() const;

  std::string summary_file;   // for errors
  Json summary;               // it has `target` and `ops` at least
  std::vector<Cause> causes;  // those with a new finding first, and then the worst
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

/// `new`, `known` or `unconfirmed`.
std::string_view status_of_finding(const Finding& finding);

/// The Python reproducer. One finding that has none costs a warning, and not the whole report.
std::optional<std::string> reproducer_if_any(const Finding& finding);

}  // namespace atenfuzz
