#include "harness/triage/causes.hpp"

#include <algorithm>
#include <map>

#include "harness/triage/finding.hpp"

namespace atenfuzz {
namespace {

std::ptrdiff_t rank_of_kind(std::string_view kind) {
  return std::ranges::find(kFaultKinds, kind) - kFaultKinds.begin();
}

Cause gather_cause(std::string name, std::vector<const Json*> findings) {
  std::ranges::sort(findings, {}, [](const Json* finding) {
    const std::string op = finding->at("op");
    return std::tuple(!is_new(*finding), severity_of(*finding), op.size(), op, finding->at("id"));
  });
  Cause cause{.name = std::move(name),
              .severity = severity_of(*findings.front()),
              .kind = findings.front()->at("kind")};
  for (const Json* finding : findings) {
    cause.severity = std::min(cause.severity, severity_of(*finding));
    const std::string kind = finding->at("kind");
    if (rank_of_kind(kind) < rank_of_kind(cause.kind)) cause.kind = kind;
    cause.fresh += is_new(*finding) ? 1 : 0;
    cause.ops.insert(finding->at("op"));
  }
  cause.findings = std::move(findings);
  return cause;
}

}  // namespace

std::vector<Cause> rank_causes(std::span<const Json> findings) {
  std::map<std::string, std::vector<const Json*>> by_cause;
  for (const Json& finding : findings) {
    if (finding["confirmed"] == true) by_cause[finding["cause"]].push_back(&finding);
  }
  std::vector<Cause> causes;
  causes.reserve(by_cause.size());
  for (auto& [name, members] : by_cause) causes.push_back(gather_cause(name, std::move(members)));
  std::ranges::stable_sort(causes, {}, [](const Cause& cause) {
    const bool is_surely_valid = std::ranges::any_of(
        cause.findings, [](const Json* finding) { return validity_of(*finding) == "valid"; });
    return std::tuple(cause.severity, !is_surely_valid, rank_of_kind(cause.kind),
                      -std::ssize(cause.ops));
  });
  return causes;
}

std::vector<Cause> rank_new_causes_first(std::span<const Json> findings) {
  std::vector<Cause> causes = rank_causes(findings);
  std::ranges::stable_partition(causes, [](const Cause& cause) { return cause.fresh > 0; });
  return causes;
}

Json to_json(const Cause& cause) {
  Json ids = Json::array();
  for (const Json* finding : cause.findings) ids.push_back(finding->at("id"));
  return {{"cause", cause.name}, {"severity", info(cause.severity).name},
          {"kind", cause.kind},  {"new", cause.fresh},
          {"ops", cause.ops},    {"ids", std::move(ids)}};
}

}  // namespace atenfuzz
