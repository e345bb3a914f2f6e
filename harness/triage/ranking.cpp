#include "harness/triage/ranking.hpp"

#include <algorithm>
#include <map>

namespace atenfuzz {
namespace {

/// How seldom a real program makes a call like the finding's.
int rarity_of(const Finding& finding) {
  // A finding of an earlier version has no trigger.
  const int usual = finding.test_case.edge_class() == EdgeClass::Ordinary ? 0 : 3;
  return finding.trigger ? finding.trigger->conditions.rarity() : usual;
}

Importance importance_of(const Finding& finding) {
  constexpr int kMostEveryday = 2;
  const Severity severity = severity_of(finding);
  const bool is_valid = finding.validity == Validity::Valid;
  if (finding.reach == Reach::Private)
    return is_valid ? Importance::PrivateValid : Importance::PrivateMeaningless;
  if (severity != Severity::WrongResult)
    return is_valid ? Importance::FailsOnValid : Importance::LacksCheck;
  return is_valid && rarity_of(finding) <= kMostEveryday ? Importance::EverydayWrongResult
                                                         : Importance::UnusualWrongResult;
}

auto rank_of(const Finding& finding) {
  return std::tuple(importance_of(finding), severity_of(finding), doubt_about(finding.validity),
                    rarity_of(finding), finding.kind);
}

Root gather_root(std::string name, std::vector<const Finding*> findings) {
  std::ranges::sort(findings, {}, [](const Finding* finding) {
    return std::tuple(!finding->is_new(), rank_of(*finding), finding->op.size(), finding->op,
                      finding->id);
  });
  const Finding& first = *findings.front();
  Root root{std::move(name), importance_of(first), severity_of(first), first.kind, first.reach};
  for (const Finding* finding : findings) {
    root.importance = std::min(root.importance, importance_of(*finding));
    root.severity = std::min(root.severity, severity_of(*finding));
    root.kind = std::min(root.kind, finding->kind);
    root.reach = std::min(root.reach, finding->reach);
    root.fresh += finding->is_new() ? 1 : 0;
    root.ops.insert(finding->op);
  }
  root.findings = std::move(findings);
  return root;
}

}  // namespace

std::string_view description_of(Importance importance) {
  constexpr auto kDescriptions = std::to_array<std::string_view>({
      "Wrong results of valid public calls, on everyday inputs",
      "Crashes and errors on valid public calls",
      "Wrong results of public calls, on unusual inputs",
      "Public calls that lack a check",
      "Valid calls of private operators",
      "Private operators, with arguments that may be meaningless",
  });
  return kDescriptions.at(static_cast<std::size_t>(importance));
}

std::vector<Root> rank_roots(std::span<const Finding> findings, std::string Finding::* key) {
  std::map<std::string, std::vector<const Finding*>> by_name;
  for (const Finding& finding : findings) {
    if (finding.confirmed) by_name[finding.*key].push_back(&finding);
  }
  using Rank = decltype(rank_of(findings.front()));
  std::multimap<std::pair<Rank, std::ptrdiff_t>, Root> ranked;
  for (auto& [name, members] : by_name) {
    Rank best = rank_of(*members.front());
    for (const Finding* finding : members) best = std::min(best, rank_of(*finding));
    Root root = gather_root(name, std::move(members));
    const std::pair rank(best, -std::ssize(root.ops));
    ranked.emplace(rank, std::move(root));
  }
  std::vector<Root> roots;
  roots.reserve(ranked.size());
  for (auto& [rank, root] : ranked) roots.push_back(std::move(root));
  return roots;
}

std::vector<Root> rank_new_roots_first(std::span<const Finding> findings,
                                       std::string Finding::* key) {
  std::vector<Root> roots = rank_roots(findings, key);
  std::ranges::stable_partition(roots, [](const Root& root) { return root.fresh > 0; });
  return roots;
}

Json to_json(const Root& root, const char* key) {
  Json ids = Json::array();
  for (const Finding* finding : root.findings) ids.push_back(finding->id);
  return {{key, root.name},
          {"severity", info(root.severity).name},
          {"reach", name(root.reach)},
          {"kind", name(root.kind)},
          {"new", root.fresh},
          {"ops", root.ops},
          {"ids", std::move(ids)}};
}

}  // namespace atenfuzz
