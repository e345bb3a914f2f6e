#include "harness/report/untested.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "harness/report/kind_of_run.hpp"

namespace atenfuzz {
namespace {

/// The operators of stored cases count as named, and so do those of `--load`.
bool is_named(const std::string& op, const Json& summary) {
  const Json::json_pointer place("/shard/ops");
  return !has_generated_cases(summary) || !op.starts_with("aten::") ||
         (summary.contains(place) && std::ranges::count(summary[place], "*") == 0);
}

std::optional<std::string> why_untested(const std::string& op, const Json& counts,
                                        const Json& summary) {
  const std::string message = counts.value("rejection", "");
  const std::string example = message.empty() ? "" : ": " + message;
  if (counts["cases"] == 0) return "no case of it was run";
  if (counts.value("unsupported", Json(0)) >= counts["cases"]) {
    return "the target supports none of its cases" + example;
  }
  // Stored cases may all be meant to be rejected.
  if (has_generated_cases(summary) && counts["accepted"] == 0)
    return "it accepted no call" + example;
  // A peer may lack most overloads, which the other oracles still test.
  if (counts.value("paired", Json()) == 0 &&
      (is_named(op, summary) || counts.value("judged", Json()) == 0)) {
    return "the two implementations answered no case of it together";
  }
  if (counts.value("judged", Json()) == 0)
    return "none of the chosen oracles could judge a case of it";
  return std::nullopt;
}

}  // namespace

Untested untested_overloads(const Json& summary) {
  // A stored case that shows a fault has done its job, even if it ends before any oracle is asked.
  std::set<std::string> replayed_faults;
  for (const Json& cause :
       has_generated_cases(summary) ? Json() : summary.value("causes", Json())) {
    for (const Json& op : cause.value("ops", Json())) replayed_faults.insert(op);
  }
  Untested untested = summary.value("untested", Untested());
  for (const auto& [op, counts] : summary["ops"].items()) {
    if (replayed_faults.contains(op)) continue;
    if (const auto why = why_untested(op, counts, summary)) untested[op] = *why;
  }
  return untested;
}

Untested untested_by_name(const Json& summary) {
  Untested untested = untested_overloads(summary);
  std::erase_if(untested, [&](const auto& entry) { return !is_named(entry.first, summary); });
  return untested;
}

}  // namespace atenfuzz
