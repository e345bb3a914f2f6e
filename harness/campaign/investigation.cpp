#include "harness/campaign/investigation.hpp"

#include <algorithm>

#include "harness/campaign/validity.hpp"
#include "harness/case/wire.hpp"
#include "harness/triage/death.hpp"
#include "harness/triage/minimize.hpp"

namespace atenfuzz {

void Investigation::add(Fault fault, std::string source) {
  constexpr std::size_t kMostOthers = 2;
  const auto same = std::ranges::find_if(suspects_, [&](const Suspect& suspect) {
    return suspect.finding.fault.is_same_as(fault) &&
           site_of(suspect.finding.fault) == site_of(fault);
  });
  if (same == suspects_.end()) {
    suspects_.push_back({{.fault = std::move(fault), .source = std::move(source)}});
    return;
  }
  ++same->finding.hits;
  if (same->others.size() < kMostOthers && fault.kind != Fault::Kind::Hang) {
    same->others.push_back(std::move(fault));
  }
}

std::optional<Fault> Investigation::reproduce(const Fault& fault, const Case& test_case,
                                              Lab::Wait wait) {
  for (Fault& found : lab_.examine(test_case, fault.oracle, wait)) {
    // A fault in a call that an oracle derived is not this case's.
    if (found.is_same_as(fault) && encode(found.test_case) == encode(test_case)) {
      return std::move(found);
    }
  }
  return std::nullopt;
}

void Investigation::confirm(Suspect& suspect) {
  Finding& finding = suspect.finding;
  suspect.others.insert(suspect.others.begin(), finding.fault);
  for (const Fault& seen : suspect.others) {
    lab_.refresh();
    for (Fault& alone : lab_.examine(seen.test_case, seen.oracle)) {
      // After a stray access, where the worker dies depends on what it had done before.
      if (!alone.is_same_as(seen) && !(is_fatal(alone) && is_fatal(seen))) continue;
      finding.fault = std::move(alone);
      finding.confirmed = true;
      return;
    }
  }
}

bool Investigation::shrink(Finding& finding) {
  const Fault& fault = finding.fault;
  const Lab::Wait wait =
      fault.kind == Fault::Kind::Hang ? Lab::Wait::Briefly : Lab::Wait::UnlessLarge;
  // The id of a fatal fault does not depend on its case, so a timed campaign need not finish.
  const auto start = std::chrono::steady_clock::now();
  const Seconds patience = is_fatal(fault) ? settings_.time_to_minimize : Seconds::max();
  const Case smallest = minimize(fault.test_case, [&](const Case& candidate) {
    return std::chrono::steady_clock::now() - start < patience &&
           reproduce(fault, candidate, wait).has_value();
  });
  if (!finding.confirmed || encode(smallest) != encode(fault.test_case)) {
    lab_.refresh();
    auto again = reproduce(fault, smallest, Lab::Wait::Fully);
    if (!again) return false;
    finding.fault = std::move(*again);
  }
  finding.confirmed = finding.minimized = true;
  return true;
}

void Investigation::investigate(Suspect& suspect) {
  Finding& finding = suspect.finding;
  // A fault that leaves the worker alive shrinks at no cost, and only the result needs a fresh one.
  if (!is_fatal(finding.fault) && shrink(finding)) return;
  confirm(suspect);
  // Each step towards a smaller crash costs a process, and does not change its id.
  const bool is_settled = is_fatal(finding.fault) && stored(finding)["known"] == true;
  if (finding.confirmed && !is_settled) shrink(finding);
}

Json Investigation::stored(const Finding& finding) const {
  Json json = to_json(finding, settings_.bench.target);
  if (settings_.bench.second != nullptr) json["against"] = to_json(*settings_.bench.second);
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
  for (Suspect& suspect : suspects_) {
    investigate(suspect);
    if (!merge(suspect.finding)) findings.push_back(std::move(suspect.finding));
  }
  if (std::ranges::any_of(findings, may_damage_heap, &Finding::fault)) lab_.refresh();
  Json all = Json::array();
  for (const Finding& finding : findings) {
    all.emplace_back(stored(finding))["validity"] =
        judge_validity(finding.fault, settings_.bench.target.release);
  }
  return all;
}

Json investigate_alone(Fault fault, Lab& lab, const Settings& settings) {
  Investigation investigation(lab, settings);
  investigation.add(std::move(fault));
  return investigation.conclude().front();
}

}  // namespace atenfuzz
