// A whole run as text for a terminal.
#pragma once

#include <span>
#include <string>

#include "harness/triage/causes.hpp"

namespace atenfuzz {

/// Under a heading for each severity, each with one finding to look at.
std::string describe_causes(std::span<const Cause> causes);

/// The new causes, worst first, the stale entries, the untested overloads, and then the totals.
std::string describe_summary(const Json& summary);

}  // namespace atenfuzz
