#include "harness/oracle/examiner.hpp"

namespace atenfuzz {

Examiner::Examiner(const OracleContext& context, std::span<const Oracle* const> oracles)
    : context_(context), oracles_(oracles) {}

const Examiner::Bound& Examiner::bound_for(const Schema& schema) {
  const auto [entry, is_new] = bound_.try_emplace(&schema);
  Bound& bound = entry->second;
  if (!is_new) return bound;
  bound.reference = find_reference(schema, context_.backend);
  for (const Oracle* oracle : oracles_) {
    if (Judge judge = oracle->bind(schema, context_))
      bound.judges.emplace_back(oracle->name, std::move(judge));
  }
  return bound;
}

Verdict Examiner::examine(const Case& test_case, const Caller& caller, std::string_view only) {
  const Bound& bound = bound_for(*test_case.schema);
  Trial trial(test_case, context_, caller, bound.reference);
  trial.verdict.judged = oracles_.empty();
  bool was_asked = only.empty() || only == kSandbox;
  for (const auto& [name, judge] : bound.judges) {
    if (!only.empty() && only != name) continue;
    const Skipped by_others = std::exchange(trial.verdict.skipped, Skipped::Nothing);
    trial.hand_to(name);
    judge(trial);
    trial.verdict.judged |= trial.verdict.skipped != Skipped::Everything;
    trial.skip(by_others);
    was_asked = true;
  }
  if (!was_asked) trial.skip();
  return std::move(trial.verdict);
}

}  // namespace atenfuzz
