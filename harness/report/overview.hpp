// A whole run as text for a terminal.
#pragma once

#include <span>
#include <string>

#include "harness/triage/ranking.hpp"

namespace atenfuzz {

/// Under a heading for each importance, each with one finding to look at. Past the first `most`
/// they are only counted.
std::string describe_roots(std::span<const Root> roots, std::optional<std::size_t> most);

/// The new roots, worst first, the stale entries, the untested overloads, and then the totals.
std::string describe_summary(const Json& summary);

}  // namespace atenfuzz
