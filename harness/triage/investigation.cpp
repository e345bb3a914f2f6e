#include "harness/triage/investigation.hpp"

#include <algorithm>

#include "harness/case/wire.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/search/death.hpp"
#include "harness/triage/compiler_root.hpp"
#include "harness/triage/finding_set.hpp"
#include "harness/triage/root.hpp"

namespace atenfuzz {
namespace {

/// The other symptoms either always need guarded memory, or do not come of what memory holds.
bool may_need_guards(const Violation& violation, const TargetInfo& target) {
  return target.guards_memory && target.device == "cpu" && !target.compiles() &&
         !target.is_function && symptom_of(violation).precaution == Precaution::None &&
         violation.site != kDamagedHeap &&
         (violation.kind == Violation::Kind::Mismatch || violation.actual.signal == "SIGSEGV");
}

}  // namespace

void Investigation::add(Hit hit, std::string source) {
  // Many, since the first may be due to an earlier case, or be an invalid call where a later one is
  // valid.
  constexpr int kMostAlike = 256;
  const std::string id = id_of(hit);
  const bool is_inherited =
      settings_.baseline != nullptr && settings_.baseline->shows(hit, Baseline::Effort::Quick);
  auto group = std::ranges::find_if(groups_, [&](const Group& other) {
    return other.id == id && other.is_inherited == is_inherited;
  });
  if (group == groups_.end()) group = groups_.insert(group, {id, is_inherited});
  auto& sightings = group->sightings;
  Trigger has = circumstances_of(hit, Validity::Invalid);
  auto& [alike, last] = group->by_circumstances[compact(has.to_json())];
  if (++alike > kMostAlike) return static_cast<void>(++sightings[last].count);
  last = sightings.size();
  sightings.push_back({std::move(hit), std::move(source), std::move(has)});
}

void Investigation::confirm(Candidate& candidate) {
  const Hit& seen = candidate.original;
  runner_.refresh();
  for (Hit& alone : runner_.examine(seen.test_case, seen.oracle)) {
    // After a stray access, where the worker dies depends on what it had done before.
    if (!alone.is_same_as(seen) && !(is_fatal(alone) && is_fatal(seen))) continue;
    candidate.best = std::move(alone);
    candidate.confirmed = true;
    return;
  }
}

bool Investigation::shrink(Candidate& candidate) {
  const Hit& hit = candidate.best;
  const auto stays_new = [&](const Hit& smaller) {
    return settings_.baseline == nullptr || candidate.is_inherited ||
           !settings_.baseline->shows(smaller, Baseline::Effort::Quick);
  };
  const Hit smallest = shrinker_.smallest(hit, stays_new);
  if (!candidate.confirmed || encode(smallest.test_case) != encode(hit.test_case)) {
    runner_.refresh();
    auto again = shrinker_.reproduce(hit, smallest.test_case, CaseRunner::Wait::Fully);
    if (!again) return false;
    candidate.best = std::move(*again);
  }
  candidate.confirmed = candidate.minimized = true;
  return true;
}

Finding Investigation::investigate(const Sighting& sighting, bool is_inherited) {
  // `Effort::Quick` cannot tell a baseline that hangs from one that is slow.
  const bool is_hang = sighting.hit.kind == Violation::Kind::Hang;
  const OracleContext& context = settings_.context;
  // Other targets are judged call by call, so their hits end with the call at fault.
  const Hit seen = context.target.compiles() && !is_hang
                       ? without_later_calls(sighting.hit, runner_)
                       : sighting.hit;
  Candidate candidate{seen, seen, is_inherited && !is_hang};
  const auto ask_baseline_again = [&] {
    candidate.is_inherited =
        candidate.is_inherited ||
        (settings_.baseline != nullptr &&
         settings_.baseline->shows(candidate.best, Baseline::Effort::Thorough));
  };
  ask_baseline_again();
  // A fault that leaves the worker alive shrinks at no cost, and only the result needs a fresh one.
  // A hang too is confirmed only then, since that takes a whole timeout.
  if ((is_fatal(candidate.best) && !is_hang) || !shrink(candidate)) {
    confirm(candidate);
    if (candidate.confirmed) shrink(candidate);
  }
  ask_baseline_again();
  if (candidate.confirmed && may_need_guards(candidate.best, context.target))
    candidate.best.actual.needs_guards = runner_.depends_on_guarded_memory(candidate.best);
  if (may_damage_heap(candidate.best)) runner_.refresh();

  Finding finding = finding_of(candidate.best, context.catalog, context.target);
  finding.confirmed = candidate.confirmed;
  finding.minimized = candidate.minimized;
  finding.inherited = candidate.is_inherited;
  finding.source = sighting.source;
  if (context.second != nullptr) finding.against = record_of(*context.second);
  finding.settings = settings_.recorded;
  finding.validity = shrinker_.ruling_on(candidate.best).validity;
  finding.trigger = trigger_of(candidate.original, candidate.best, finding.validity);
  if (finding.confirmed && context.target.compiles()) {
    finding.stage =
        candidate.best.wrong == Blame::Against
            ? "eager"
            : context.target.stages[first_stage_with(candidate.best, runner_, context.target)];
    finding.root = root_in_compiler(candidate.best, *finding.trigger, finding.stage);
  } else if (finding.confirmed) {
    finding.root = find_root(candidate.best, *finding.trigger, runner_, settings_);
  }
  if (const std::string* reason = settings_.known.reason_for(finding)) {
    finding.known = true;
    finding.reason = *reason;
  }
  return finding;
}

std::uint64_t Investigation::take_explained(std::vector<Sighting>& sightings,
                                            const Finding& finding) {
  const auto is_explained = [&](const Sighting& sighting) {
    // The reference is asked last, since that takes the longest.
    Trigger has = sighting.has;
    if (!has.meets(*finding.trigger)) return false;
    if (finding.validity == Validity::Valid) return true;
    has.validity = shrinker_.ruling_on(sighting.hit).validity;
    return has.meets(*finding.trigger);
  };
  std::uint64_t count = 0;
  std::erase_if(sightings, [&](const Sighting& sighting) {
    const bool is_taken = is_explained(sighting);
    count += is_taken ? sighting.count : 0;
    return is_taken;
  });
  return count;
}

std::vector<Finding> Investigation::conclude() {
  // A hit that does not repeat was caused by an earlier case, and there may be very many of those.
  constexpr int kMostUnconfirmed = 3;
  FindingSet findings;
  for (auto& [id, is_inherited, sightings, by_circumstances] : groups_) {
    // The plainest comes first, so that a fault which needs nothing cannot hide behind one that
    // needs something.
    std::ranges::stable_sort(sightings, {},
                             [](const Sighting& it) { return it.has.conditions.rarity(); });
    for (int unconfirmed = 0; !sightings.empty() && unconfirmed < kMostUnconfirmed;) {
      const Sighting first = std::move(sightings.front());
      sightings.erase(sightings.begin());
      Finding finding = investigate(first, is_inherited);
      finding.hits = first.count + (finding.confirmed ? take_explained(sightings, finding) : 0);
      unconfirmed += finding.confirmed ? 0 : 1;
      findings.add(std::move(finding));
    }
  }
  return findings.all();
}

Finding investigate_alone(Hit hit, CaseRunner& runner, const Settings& settings) {
  Investigation investigation(runner, settings);
  investigation.add(std::move(hit));
  return investigation.conclude().front();
}

}  // namespace atenfuzz
