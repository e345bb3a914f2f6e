// Reads a run's folder back.
#pragma once

#include <vector>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

struct StoredRun {
  Path path;
  Json summary;  // null for a folder of findings alone, or one finding
  std::vector<Finding> findings;

  static auto members(auto& self) { return std::tie(self.summary, self.findings); }
};

/// Whether a run has written, or begun to write, its reports there.
bool is_run_folder(const Path& path);

/// The folders of the runs that were written there before, newest first.
std::vector<Path> earlier_runs(const Path& run);

/// The members that docs/reports.md requires are all there, each of its type.
Json read_summary(const Path& file);
StoredRun read_run(const Path& path);

}  // namespace atenfuzz
