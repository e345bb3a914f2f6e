// Adds findings to the known ones.
#pragma once

#include <span>
#include <string>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

struct Acceptance {
  std::string reason;
  std::string link;
  bool by_cause = false;  // one entry for each cause, with its operators, instead of for each id
};

/// Adds the confirmed findings that `known` does not cover yet, and gives their number. If `known`
/// is a folder, they go in a file named for their release.
std::size_t accept_findings(std::span<const Finding> findings, const Path& known,
                            const Acceptance& acceptance);

}  // namespace atenfuzz
