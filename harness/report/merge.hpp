// Joins the shards of a run, or several campaigns, into one run's reports.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/report/stored_run.hpp"

namespace atenfuzz {

struct MergedRun {
  Json summary;
  std::vector<Finding> findings;
  /// A sentence for each shard that is missing or incomplete.
  std::vector<std::string> gaps;
};

/// The order of the parts does not matter. Throws if one is repeated, or belongs to another run.
MergedRun merge_runs(std::vector<StoredRun> parts);

/// Adds up parts of any settings. The whole has those of the first, or of the campaign that
/// reached most.
MergedRun join_runs(std::span<const StoredRun> parts);

}  // namespace atenfuzz
