#include "harness/oracle/examiner.hpp"

#include "harness/case/program.hpp"
#include "harness/oracle/compiled.hpp"

namespace atenfuzz {
namespace {

/// Joins the verdict on a program's next call to that on the calls before it.
void add_later(Verdict& verdict, Verdict later) {
  later.compared |= verdict.compared;
  later.paired |= verdict.paired;
  later.judged |= verdict.judged;
  later.exemptions |= verdict.exemptions;
  later.elements += verdict.elements;
  std::ranges::move(verdict.hits, std::inserter(later.hits, later.hits.begin()));
  verdict = std::move(later);
}

}  // namespace

Examiner::Examiner(const OracleContext& context, std::span<const Oracle* const> oracles)
    : context_(context), oracles_(oracles) {}

const Examiner::Bound& Examiner::bound_for(const Schema& schema) {
  const auto [entry, is_new] = bound_.try_emplace(&schema);
  Bound& bound = entry->second;
  if (!is_new) return bound;
  bound.reference = find_reference(schema, context_.backend);
  std::vector<const Oracle*> all(oracles_.begin(), oracles_.end());
  for (const Oracle* other : select_oracles({})) {
    if (can_judge(*other, context_.target) && std::ranges::count(all, other) == 0)
      all.push_back(other);
  }
  for (const Oracle* oracle : all) {
    if (Judge judge = oracle->bind(schema, context_))
      bound.judges.emplace_back(oracle, std::move(judge));
  }
  return bound;
}

void Examiner::judge(Trial& trial, std::string_view only) {
  trial.verdict.judged = oracles_.empty();
  bool was_asked = only.empty() || only == kSandbox;
  for (const auto& [oracle, judge] : bound_for(trial.schema()).judges) {
    if (only.empty() ? std::ranges::count(oracles_, oracle) == 0 : only != oracle->name) continue;
    const Skipped by_others = std::exchange(trial.verdict.skipped, Skipped::Nothing);
    trial.hand_to(oracle->name);
    if (trial.has_call() && (trial.stands_alone() || oracle->judges_in_place)) {
      judge(trial);
    } else {
      trial.skip();
    }
    trial.verdict.judged |= trial.verdict.skipped != Skipped::Everything;
    trial.skip(by_others);
    was_asked = true;
  }
  if (!was_asked) trial.skip();
  if (only.empty() || only == kSandbox) trial.report_internal_error();
}

Verdict Examiner::examine(const Case& test_case, const Caller& caller, std::string_view only,
                          Scope scope) {
  if (context_.target.compiles()) {
    const bool compares = only.empty() ? !oracles_.empty() : only != kSandbox;
    return examine_compiled(test_case, context_, caller, scope, compares);
  }
  if (test_case.calls.size() == 1) {
    Trial trial(test_case, context_, caller, bound_for(test_case.schema()).reference);
    judge(trial, only);
    return std::move(trial.verdict);
  }
  Verdict verdict;
  bool overlaps = false;
  // A target that takes one call at a time could still run a program's first, but not the program.
  const std::size_t first = context_.target.runs_programs ? 1 : test_case.calls.size();
  for (std::size_t count = first; count <= test_case.calls.size(); ++count) {
    const bool is_last = count == test_case.calls.size();
    const Case shorter = is_last ? Case() : first_calls(test_case, count);
    const Case& so_far = is_last ? test_case : shorter;
    Trial trial(so_far, context_, caller, bound_for(so_far.schema()).reference);
    trial.follows_overlapping_write = overlaps;
    if (is_last || scope == Scope::EveryCall) judge(trial, only);
    overlaps = overlaps || (!is_last && trial.has_overlapping_write());
    add_later(verdict, std::move(trial.verdict));
    // A transform that lacks an earlier call's overload need not lack the last one's.
    const Observation& observed = verdict.observed;
    const bool is_passed_over = context_.target.mirrors_eager && !observed.is_answer();
    if ((!observed.accepted() && !is_passed_over) || observed.damage || observed.spoils_process) {
      if (!is_last) {
        // The program's own operator, that of its last call, has not been tested.
        verdict.ended_at = count - 1;
        verdict.skipped = Skipped::Everything;
        verdict.compared = verdict.paired = verdict.judged = false;
      }
      break;
    }
  }
  return verdict;
}

}  // namespace atenfuzz
