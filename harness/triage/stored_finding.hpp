// Reads findings back from their files, of this version or of an earlier one.
#pragma once

#include <vector>

#include "harness/case/catalog.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {

Finding read_finding(const Path& file);

/// Those of a run's folder, of any folder of findings, or of one file.
std::vector<Finding> read_findings(const Path& path);

/// The same finding, with what a reproducer or a second run needs and version 0.1 did not write:
/// its settings, and the output and the element that differ. `file` may lie in a run's folder.
Finding upgraded(Finding finding, const Path& file);

/// The overloads that the finding names, from the schemas that it holds.
Catalog catalog_of(const Finding& finding);

}  // namespace atenfuzz
