// Adds findings to the known ones.
#pragma once

#include <span>
#include <string>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

struct Acceptance {
  /// What each entry is for.
  enum class Unit : std::uint8_t { Id, Cause, Root };

  std::string reason;
  std::string link;
  Unit unit = Unit::Id;
};

/// Adds the confirmed findings that `known` does not cover yet, and gives their number. If `known`
/// is a folder, they go in a file named for their release.
std::size_t accept_findings(std::span<const Finding> findings, const Path& known,
                            const Acceptance& acceptance);

}  // namespace atenfuzz
