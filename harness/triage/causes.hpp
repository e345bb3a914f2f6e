// Stored findings, grouped by their root and ranked.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/triage/severity.hpp"

namespace atenfuzz {

struct Cause {
  std::string name;
  Severity severity{};     // the worst of its findings
  Violation::Kind kind{};  // likewise
  std::size_t fresh = 0;   // how many of them are new
  std::set<std::string> ops;
  /// The first is the one to look at: new before known, then the worst, then the plainest overload.
  std::vector<const Finding*> findings;
};

/// The causes of the confirmed findings, which must outlive them: the worst first, and of those
/// the ones on surely valid calls, and then the most widespread.
std::vector<Cause> rank_causes(std::span<const Finding> findings);

/// As a summary holds it.
Json to_json(const Cause& cause);

/// The same, but those with a new finding come before the rest.
std::vector<Cause> rank_new_causes_first(std::span<const Finding> findings);

}  // namespace atenfuzz
