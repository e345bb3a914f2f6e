#include "harness/triage/experiment.hpp"

#include <algorithm>

#include "harness/case/wire.hpp"
#include "harness/search/death.hpp"

namespace atenfuzz {

std::optional<Case> Experiment::changed(const Change& change) const {
  Case candidate = test_case();
  change(candidate);
  if (!has_valid_aliases(candidate)) return std::nullopt;
  settle_shared_storage(candidate);
  if (encode(candidate) == encode(test_case())) return std::nullopt;
  return candidate;
}

Effect Experiment::effect_of(const Change& change) {
  const std::optional<Case> candidate = changed(change);
  if (!candidate) return Effect::Nothing;
  const bool is_hang = fault_.kind == Violation::Kind::Hang;
  runner_.reset();
  const std::vector<Violation> faults =
      runner_.examine(*candidate, fault_.oracle,
                      is_hang ? CaseRunner::Wait::Briefly : CaseRunner::Wait::UnlessLarge);
  if (std::ranges::any_of(faults, may_damage_heap)) runner_.refresh();
  // A kernel is compiled once for each dtype, and each copy may die in another frame.
  const auto is_the_same = [&](const Violation& fault) {
    return fault.is_same_as(fault_) ||
           (is_fatal(fault) && is_fatal(fault_) && !is_hang && fault.kind != Violation::Kind::Hang);
  };
  if (std::ranges::any_of(faults, is_the_same)) return Effect::Shows;
  if (runner_.tally().unsupported > 0) return Effect::Nothing;
  if (!faults.empty() || runner_.tally().accepted == 0) return Effect::Spoils;
  return would_have_shown(runner_.tally(), fault_.symptom) ? Effect::Cures : Effect::Unjudged;
}

Effect Experiment::adopt(const Change& change) {
  const Effect effect = effect_of(change);
  if (effect == Effect::Shows) fault_.test_case = changed(change).value_or(test_case());
  return effect;
}

Experiment::Change on_each_tensor(std::function<void(Tensor&)> change) {
  return [change = std::move(change)](Case& test_case) { for_each_tensor(test_case.args, change); };
}

}  // namespace atenfuzz
