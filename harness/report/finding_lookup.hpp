// Finds a finding by its path, or by the start of its id.
#pragma once

#include <string>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

/// `name` is a path, or else the start of the id of just one finding of `run`, or of an
/// earlier run there.
Path locate_finding(const std::string& name, const Path& run);

/// Reads the one finding that `locate_finding` gives.
Finding find_finding(const std::string& name, const Path& run);

}  // namespace atenfuzz
