#include "harness/triage/investigation.hpp"

#include <algorithm>

#include "harness/case/wire.hpp"
#include "harness/search/death.hpp"
#include "harness/triage/minimize.hpp"
#include "harness/triage/validity.hpp"

namespace atenfuzz {

void Investigation::add(Violation fault, std::string source) {
  constexpr std::size_t kMostOthers = 2;
  const auto same = std::ranges::find_if(candidates_, [&](const Candidate& candidate) {
    return candidate.finding.fault.is_same_as(fault) &&
           site_of(candidate.finding.fault) == site_of(fault);
  });
  if (same == candidates_.end()) {
    candidates_.push_back({{.fault = std::move(fault), .source = std::move(source)}});
    return;
  }
  ++same->finding.hits;
  if (same->others.size() < kMostOthers && fault.kind != Violation::Kind::Hang) {
    same->others.push_back(std::move(fault));
  }
}

std::optional<Violation> Investigation::reproduce(const Violation& fault, const Case& test_case,
                                                  CaseRunner::Wait wait) {
  for (Violation& found : runner_.examine(test_case, fault.oracle, wait)) {
    // A fault in a call that an oracle derived is not this case's.
    if (found.is_same_as(fault) && encode(found.test_case) == encode(test_case)) {
      return std::move(found);
    }
  }
  return std::nullopt;
}

void Investigation::confirm(Candidate& candidate) {
  Finding& finding = candidate.finding;
  candidate.others.insert(candidate.others.begin(), finding.fault);
  for (const Violation& seen : candidate.others) {
    runner_.refresh();
    for (Violation& alone : runner_.examine(seen.test_case, seen.oracle)) {
      // After a stray access, where the worker dies depends on what it had done before.
      if (!alone.is_same_as(seen) && !(is_fatal(alone) && is_fatal(seen))) continue;
      finding.fault = std::move(alone);
      finding.confirmed = true;
      return;
    }
  }
}

bool Investigation::shrink(Finding& finding) {
  const Violation& fault = finding.fault;
  const CaseRunner::Wait wait = fault.kind == Violation::Kind::Hang ? CaseRunner::Wait::Briefly
                                                                    : CaseRunner::Wait::UnlessLarge;
  // The id of a fatal fault does not depend on its case, so a timed campaign need not finish.
  const auto start = std::chrono::steady_clock::now();
  const Seconds patience = is_fatal(fault) ? settings_.time_to_minimize : Seconds::max();
  const Case smallest = minimize(fault.test_case, [&](const Case& candidate) {
    return std::chrono::steady_clock::now() - start < patience &&
           reproduce(fault, candidate, wait).has_value();
  });
  if (!finding.confirmed || encode(smallest) != encode(fault.test_case)) {
    runner_.refresh();
    auto again = reproduce(fault, smallest, CaseRunner::Wait::Fully);
    if (!again) return false;
    finding.fault = std::move(*again);
  }
  finding.confirmed = finding.minimized = true;
  return true;
}

void Investigation::investigate(Candidate& candidate) {
  Finding& finding = candidate.finding;
  // A fault that leaves the worker alive shrinks at no cost, and only the result needs a fresh one.
  if (!is_fatal(finding.fault) && shrink(finding)) return;
  confirm(candidate);
  // Each step towards a smaller crash costs a process, and does not change its id.
  const bool is_settled = is_fatal(finding.fault) && stored(finding)["known"] == true;
  if (finding.confirmed && !is_settled) shrink(finding);
}

Json Investigation::stored(const Finding& finding) const {
  Json json = to_json(finding, settings_.context.target);
  if (settings_.context.second != nullptr) json["against"] = to_json(*settings_.context.second);
  json["settings"] = settings_.recorded;
  if (const std::string* reason = settings_.known.reason_for(json)) {
    json["known"] = true;
    json["reason"] = *reason;
  }
  return json;
}

Json Investigation::conclude() {
  std::vector<Finding> findings;
  const auto merge = [&](const Finding& finding) {
    const auto same = std::ranges::find(findings, id_of(finding.fault),
                                        [](const Finding& f) { return id_of(f.fault); });
    if (same == findings.end()) return false;
    const std::uint64_t hits = same->hits + finding.hits;
    if (finding.confirmed && !same->confirmed) *same = finding;
    same->hits = hits;
    return true;
  };
  for (Candidate& candidate : candidates_) {
    investigate(candidate);
    if (!merge(candidate.finding)) findings.push_back(std::move(candidate.finding));
  }
  if (std::ranges::any_of(findings, may_damage_heap, &Finding::fault)) runner_.refresh();
  Json all = Json::array();
  for (const Finding& finding : findings) {
    all.emplace_back(stored(finding))["validity"] =
        judge_validity(finding.fault, settings_.context.target.release);
  }
  return all;
}

Json investigate_alone(Violation fault, CaseRunner& runner, const Settings& settings) {
  Investigation investigation(runner, settings);
  investigation.add(std::move(fault));
  return investigation.conclude().front();
}

}  // namespace atenfuzz
