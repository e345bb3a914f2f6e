#include "harness/triage/finding_set.hpp"

#include <algorithm>

namespace atenfuzz {
namespace {

auto merit_of(const Finding& finding) {
  const std::string text = compact(finding.test_case.json);
  const Trigger trigger = finding.trigger.value_or(Trigger{});
  const auto needs = std::ssize(trigger.conditions.listed()) + std::ssize(trigger.arguments) +
                     doubt_about(trigger.validity);
  return std::tuple(finding.is_new(), finding.confirmed, -needs, finding.minimized,
                    -std::ssize(text), text);
}

}  // namespace

bool are_one_fault(const Finding& one, const Finding& other) {
  if (!one.confirmed || !other.confirmed || !one.trigger || !other.trigger) return true;
  return one.root == other.root &&
         (one.trigger->meets(*other.trigger) || other.trigger->meets(*one.trigger));
}

const Finding& FindingSet::add(Finding finding) {
  const std::string key = finding.trigger ? finding.first_id() : finding.id;
  const auto [first, last] = positions_.equal_range(key);
  for (auto position = first; position != last; ++position) {
    Finding& kept = findings_[position->second];
    if (!are_one_fault(kept, finding)) continue;
    kept.hits = finding.hits += kept.hits;
    // Its file may have been written already.
    finding.id = kept.id;
    if (merit_of(finding) > merit_of(kept)) kept = std::move(finding);
    return kept;
  }
  const auto has_its_id = [&](const auto& other) {
    return findings_[other.second].id == finding.id;
  };
  if (std::any_of(first, last, has_its_id)) finding.id = finding.second_id();
  positions_.emplace(key, findings_.size());
  return findings_.emplace_back(std::move(finding));
}

}  // namespace atenfuzz
