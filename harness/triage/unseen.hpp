// Finds the known entries that a run could have shown, and did not.
#pragma once

#include <span>
#include <vector>

#include "harness/triage/settings.hpp"

namespace atenfuzz {

/// Each has the `entry`, its `file`, whether its example was `retried`, and the `share` of its
/// overloads that this run had: other shards may have the rest.
std::vector<Json> unseen_entries(const Settings& settings, const Json& summary,
                                 std::span<const Finding> findings);

}  // namespace atenfuzz
