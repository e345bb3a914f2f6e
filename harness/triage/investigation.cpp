#include "harness/triage/investigation.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "harness/case/wire.hpp"
#include "harness/generate/call_builder.hpp"
#include "harness/search/death.hpp"
#include "harness/triage/minimize.hpp"

namespace atenfuzz {
namespace {

/// What the reference says of the call, which decides how much the fault matters.
Validity judge_validity(const Hit& hit, Release release) {
  if (hit.oracle == "reference" && kAcceptsInvalid.is_in(hit)) return Validity::Invalid;
  if (hit.oracle == "reference" && kRejectsValid.is_in(hit)) return Validity::Valid;
  const auto overload = find_reference(hit.test_case.schema(), reference::Backend::Cpu);
  // A program's call is valid if the reference has compared its result. Its arguments are not at
  // hand.
  const bool is_compared = hit.oracle == "reference" && hit.kind == Violation::Kind::Mismatch;
  if (!overload || hit.test_case.is_program())
    return is_compared ? Validity::Valid : Validity::Unknown;
  const auto ask = [&] {
    return ReferenceCall(overload, hit.test_case.last(), release).validity();
  };
  if (is_compared || (!is_fatal(hit) && !has_large_argument(hit.test_case))) return ask();
  // No worker has put such a case to the reference, and it must not cost the job.
  const auto answer = ask_child([&]() -> std::string {
    constexpr unsigned kSeconds = 10;
    alarm(kSeconds);
    try {
      return std::string(name(ask()));
    } catch (const std::exception&) {
      return "";
    }
  });
  return enum_named<Validity>(answer.value_or("")).value_or(Validity::Unknown);
}

}  // namespace

void Investigation::add(Hit hit, std::string source) {
  constexpr std::size_t kMostOthers = 2;
  const auto same = std::ranges::find_if(candidates_, [&](const Candidate& candidate) {
    return candidate.best.is_same_as(hit) && id_of(candidate.best) == id_of(hit);
  });
  if (same == candidates_.end()) return candidates_.push_back({std::move(hit), std::move(source)});
  ++same->hits;
  if (same->others.size() < kMostOthers && hit.kind != Violation::Kind::Hang)
    same->others.push_back(std::move(hit));
}

std::optional<Hit> Investigation::reproduce(const Hit& hit, const Case& test_case,
                                            CaseRunner::Wait wait) {
  for (Hit& found : runner_.examine(test_case, hit.oracle, wait)) {
    // A violation in a call that an oracle derived is not this case's.
    if (found.is_same_as(hit) && encode(found.test_case) == encode(test_case))
      return std::move(found);
  }
  return std::nullopt;
}

void Investigation::confirm(Candidate& candidate) {
  candidate.others.insert(candidate.others.begin(), candidate.best);
  for (const Hit& seen : candidate.others) {
    runner_.refresh();
    for (Hit& alone : runner_.examine(seen.test_case, seen.oracle)) {
      // After a stray access, where the worker dies depends on what it had done before.
      if (!alone.is_same_as(seen) && !(is_fatal(alone) && is_fatal(seen))) continue;
      candidate.best = std::move(alone);
      candidate.confirmed = true;
      return;
    }
  }
}

bool Investigation::shrink(Candidate& candidate) {
  using Wait = CaseRunner::Wait;
  const Hit& hit = candidate.best;
  const Wait wait = hit.kind == Violation::Kind::Hang ? Wait::Briefly : Wait::UnlessLarge;
  // The id of a fatal fault does not depend on its case, so a timed campaign need not finish.
  const auto start = std::chrono::steady_clock::now();
  const Seconds patience = is_fatal(hit) ? settings_.time_to_minimize : Seconds::max();
  const auto still_shows = [&](const Case& smaller) {
    return std::chrono::steady_clock::now() - start < patience &&
           keeps_to_dtypes(hit.test_case, smaller, settings_.dtypes) &&
           reproduce(hit, smaller, wait);
  };
  const Case smallest =
      minimize(hit.test_case, still_shows, std::bind_front(&CaseRunner::observe, &runner_));
  if (!candidate.confirmed || encode(smallest) != encode(hit.test_case)) {
    runner_.refresh();
    auto again = reproduce(hit, smallest, Wait::Fully);
    if (!again) return false;
    candidate.best = std::move(*again);
  }
  candidate.confirmed = candidate.minimized = true;
  return true;
}

void Investigation::investigate(Candidate& candidate) {
  // A fault that leaves the worker alive shrinks at no cost, and only the result needs a fresh one.
  if (!is_fatal(candidate.best) && shrink(candidate)) return;
  confirm(candidate);
  // Each step towards a smaller crash costs a process, and does not change its id.
  const bool is_settled = is_fatal(candidate.best) && finding_for(candidate).known;
  if (candidate.confirmed && !is_settled) shrink(candidate);
}

Finding Investigation::finding_for(const Candidate& candidate) const {
  const OracleContext& context = settings_.context;
  Finding finding = finding_of(candidate.best, context.catalog, context.target);
  finding.confirmed = candidate.confirmed;
  finding.minimized = candidate.minimized;
  finding.hits = candidate.hits;
  finding.source = candidate.source;
  if (context.second != nullptr) finding.against = record_of(*context.second);
  finding.settings = settings_.recorded;
  if (const std::string* reason = settings_.known.reason_for(finding)) {
    finding.known = true;
    finding.reason = *reason;
  }
  return finding;
}

std::vector<Finding> Investigation::conclude() {
  // Several may shrink to one id.
  std::vector<Candidate> distinct;
  for (Candidate& candidate : candidates_) {
    investigate(candidate);
    const auto same = std::ranges::find(distinct, id_of(candidate.best),
                                        [](const Candidate& c) { return id_of(c.best); });
    if (same == distinct.end()) {
      distinct.push_back(std::move(candidate));
      continue;
    }
    same->hits = candidate.hits += same->hits;
    if (candidate.confirmed && !same->confirmed) *same = std::move(candidate);
  }
  if (std::ranges::any_of(distinct, may_damage_heap, &Candidate::best)) runner_.refresh();
  std::vector<Finding> findings;
  for (const Candidate& candidate : distinct) {
    findings.emplace_back(finding_for(candidate)).validity =
        judge_validity(candidate.best, settings_.context.target.release);
  }
  return findings;
}

Finding investigate_alone(Hit hit, CaseRunner& runner, const Settings& settings) {
  Investigation investigation(runner, settings);
  investigation.add(std::move(hit));
  return investigation.conclude().front();
}

}  // namespace atenfuzz
