#include "harness/triage/experiment.hpp"

#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/search/death.hpp"

namespace atenfuzz {

Response Experiment::effect_of(const Change& change) {
  const std::optional<Case> candidate = changed(test_case(), change);
  if (!candidate) return Response::Nothing;
  const bool is_hang = hit_.kind == Violation::Kind::Hang;
  runner_.reset();
  const std::vector<Hit> hits = runner_.examine(
      *candidate, hit_.oracle, is_hang ? CaseRunner::Wait::Briefly : CaseRunner::Wait::UnlessLarge);
  if (std::ranges::any_of(hits, may_damage_heap)) runner_.refresh();
  // A kernel is compiled once for each dtype, and each copy may die in another frame.
  const auto is_the_same = [&](const Hit& hit) {
    return hit.is_same_as(hit_) ||
           (is_fatal(hit) && is_fatal(hit_) && !is_hang && hit.kind != Violation::Kind::Hang);
  };
  if (std::ranges::any_of(hits, is_the_same)) return Response::Shows;
  if (runner_.tally().unsupported > 0) return Response::Nothing;
  if (!hits.empty() || runner_.tally().accepted == 0) return Response::Spoils;
  return runner_.tally().would_have_shown(hit_) ? Response::Cures : Response::Unjudged;
}

Response Experiment::adopt(const Change& change) {
  const Response effect = effect_of(change);
  if (effect == Response::Shows)
    hit_.test_case = changed(test_case(), change).value_or(test_case());
  return effect;
}

Experiment::Change on_each_tensor(std::function<void(Tensor&)> change) {
  return [change = std::move(change)](Case& test_case) { for_each_tensor(test_case, change); };
}

}  // namespace atenfuzz
