#include "harness/triage/causes.hpp"

#include <algorithm>
#include <map>

#include "harness/triage/finding.hpp"

namespace atenfuzz {
namespace {

Cause gather_cause(std::string name, std::vector<const Finding*> findings) {
  std::ranges::sort(findings, {}, [](const Finding* finding) {
    return std::tuple(!finding->is_new(), severity_of(*finding), finding->op.size(), finding->op,
                      finding->id);
  });
  Cause cause{.name = std::move(name),
              .severity = severity_of(*findings.front()),
              .kind = findings.front()->kind};
  for (const Finding* finding : findings) {
    cause.severity = std::min(cause.severity, severity_of(*finding));
    cause.kind = std::min(cause.kind, finding->kind);
    cause.fresh += finding->is_new() ? 1 : 0;
    cause.ops.insert(finding->op);
  }
  cause.findings = std::move(findings);
  return cause;
}

}  // namespace

std::vector<Cause> rank_causes(std::span<const Finding> findings) {
  std::map<std::string, std::vector<const Finding*>> by_cause;
  for (const Finding& finding : findings) {
    if (finding.confirmed) by_cause[finding.cause].push_back(&finding);
  }
  std::vector<Cause> causes;
  causes.reserve(by_cause.size());
  for (auto& [name, members] : by_cause) causes.push_back(gather_cause(name, std::move(members)));
  std::ranges::stable_sort(causes, {}, [](const Cause& cause) {
    const bool is_surely_valid = std::ranges::any_of(cause.findings, [](const Finding* finding) {
      return finding->validity == Validity::Valid;
    });
    return std::tuple(cause.severity, !is_surely_valid, cause.kind, -std::ssize(cause.ops));
  });
  return causes;
}

std::vector<Cause> rank_new_causes_first(std::span<const Finding> findings) {
  std::vector<Cause> causes = rank_causes(findings);
  std::ranges::stable_partition(causes, [](const Cause& cause) { return cause.fresh > 0; });
  return causes;
}

Json to_json(const Cause& cause) {
  Json ids = Json::array();
  for (const Finding* finding : cause.findings) ids.push_back(finding->id);
  return {{"cause", cause.name},      {"severity", info(cause.severity).name},
          {"kind", name(cause.kind)}, {"new", cause.fresh},
          {"ops", cause.ops},         {"ids", std::move(ids)}};
}

}  // namespace atenfuzz
