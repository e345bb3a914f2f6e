#include "harness/report/untested.hpp"

#include <algorithm>
#include <optional>

namespace atenfuzz {
namespace {

std::optional<std::string> why_untested(const Json& counts, const Json& summary) {
  const std::string message = counts.value("rejection", "");
  const std::string example = message.empty() ? "" : ": " + message;
  if (counts["cases"] == 0) return "no case of it was run";
  if (counts.value("unsupported", Json(0)) >= counts["cases"]) {
    return "the target supports none of its cases" + example;
  }
  // Stored cases may all be meant to be rejected.
  if (summary.contains("max_elements") && counts["accepted"] == 0)
    return "it accepted no call" + example;
  if (!counts.value("has_oracle", true)) return "none of the chosen oracles applies to it";
  if (summary.value("oracles", Json()) == Json::array({"against"}) && counts["compared"] == 0) {
    return "both implementations answered none of its cases";
  }
  return std::nullopt;
}

}  // namespace

Untested untested_overloads(const Json& summary) {
  Untested untested = summary.value("untested", Untested());
  for (const auto& [op, counts] : summary["ops"].items()) {
    if (const auto why = why_untested(counts, summary)) untested[op] = *why;
  }
  return untested;
}

Untested untested_by_name(const Json& summary) {
  if (!summary.contains("max_elements")) return {};
  Untested untested = untested_overloads(summary);
  const Json globs = summary.value(Json::json_pointer("/shard/ops"), Json::array());
  if (globs.empty() || std::ranges::count(globs, "*") > 0) {
    std::erase_if(untested, [](const auto& entry) { return entry.first.starts_with("aten::"); });
  }
  return untested;
}

}  // namespace atenfuzz
