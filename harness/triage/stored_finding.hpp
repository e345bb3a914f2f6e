// Reads findings back from their files.
#pragma once

#include <vector>

#include "harness/support/json.hpp"

namespace atenfuzz {

/// The result has every member that docs/reports.md requires, each of its type.
Json read_finding(const Path& file);

/// The same, with `settings` even if the file has none.
Json read_finding_to_rerun(const Path& file);

/// Those of a run's folder, of any folder of findings, or of one file.
std::vector<Json> read_findings(const Path& path);

}  // namespace atenfuzz
