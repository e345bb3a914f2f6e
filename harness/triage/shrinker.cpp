#include "harness/triage/shrinker.hpp"

#include <chrono>

#include "harness/case/wire.hpp"
#include "harness/generate/call_builder.hpp"
#include "harness/search/death.hpp"
#include "harness/triage/compiler_root.hpp"
#include "harness/triage/minimize.hpp"
#include "harness/triage/trigger.hpp"

namespace atenfuzz {
namespace {

/// Whether the tensors that had one shape still have. Where no reference knows the operator, this
/// is the best sign that a step has not made the call invalid in a new way.
bool keeps_equal_shapes(const Case& before, const Case& after) {
  const auto old = tensors_in(before);
  const auto now = tensors_in(after);
  for (std::size_t i = 0; old.size() == now.size() && i < old.size(); ++i) {
    const auto first = std::ranges::find(old, old[i]->shape, &Tensor::shape) - old.begin();
    if (now[first]->shape != now[i]->shape) return false;
  }
  return true;
}

}  // namespace

std::optional<Hit> Shrinker::reproduce(const Hit& hit, const Case& test_case, CaseRunner::Wait wait,
                                       std::optional<std::size_t> stage) {
  for (Hit& found : runner_.examine(test_case, hit.oracle, wait, Scope::LastCall, stage)) {
    // A violation in a call that an oracle derived is not this case's.
    if (found.is_same_as(hit) && found.actual.signal == hit.actual.signal &&
        encode(found.test_case) == encode(test_case))
      return std::move(found);
  }
  return std::nullopt;
}

Hit Shrinker::smallest(const Hit& hit, const Filter& filter) {
  const TargetInfo& target = settings_.context.target;
  // Only a compiler's last stage builds kernels, which takes ten times as long as the rest.
  if (target.compiles() && hit.kind != Violation::Kind::Hang) {
    const std::size_t stage = first_stage_with(hit, runner_, target);
    const auto wait = CaseRunner::Wait::Fully;
    if (stage + 1 < target.stages.size() && reproduce(hit, hit.test_case, wait, stage)) {
      if (auto whole = reproduce(hit, smallest_at(stage, hit, filter).test_case, wait))
        return std::move(*whole);
    }
  }
  return smallest_at(std::nullopt, hit, filter);
}

Hit Shrinker::smallest_at(std::optional<std::size_t> stage, const Hit& hit, const Filter& filter) {
  using Wait = CaseRunner::Wait;
  const Wait wait = hit.kind == Violation::Kind::Hang ? Wait::Briefly : Wait::UnlessLarge;
  // The id of a fatal fault does not depend on its case, so a timed campaign need not finish.
  const auto start = std::chrono::steady_clock::now();
  const Seconds patience = is_fatal(hit) ? settings_.time_to_minimize : Seconds::max();
  Conditions allowed = conditions_of(hit);
  // An empty tensor must be free to get elements, and one operand to shrink before another.
  allowed.add(Condition::SeveralElements);
  allowed.add(Condition::ManyElements);
  allowed.add(Condition::Broadcast);
  allowed.add(Condition::NonFiniteResult);
  // The reference says nothing of a rare dtype, so such a call may have been invalid all along.
  const bool is_unjudged = allowed.has(Condition::RareDType);
  const Validity validity = ruling_on(hit).validity;
  const auto stays_as_valid = [&](const Case& smaller) {
    if (validity == Validity::Unknown && is_fatal(hit) &&
        !keeps_equal_shapes(hit.test_case, smaller))
      return false;
    return validity == Validity::Invalid || is_unjudged || hit.test_case.is_program() ||
           doubt_about(runner_.ruling_on(smaller).validity) <= doubt_about(validity);
  };

  Hit best = hit;
  const auto still_shows = [&](const Case& smaller) {
    if (std::chrono::steady_clock::now() - start >= patience ||
        !keeps_to_dtypes(hit.test_case, smaller, settings_.dtypes) ||
        !allowed.includes(conditions_of(smaller)) || (is_fatal(hit) && !stays_as_valid(smaller)))
      return false;
    std::optional<Hit> found = reproduce(hit, smaller, wait, stage);
    if (!found || !allowed.includes(conditions_of(*found)) ||
        (!is_fatal(hit) && !stays_as_valid(smaller)) || (filter && !filter(*found)))
      return false;
    best = std::move(*found);
    return true;
  };
  const bool is_slow = settings_.context.target.compiles() && !settings_.finishes_minimizing;
  if (is_slow && hit.kind == Violation::Kind::Hang) return hit;
  minimize(hit.test_case, still_shows, std::bind_front(&CaseRunner::observe, &runner_),
           is_slow ? Minimization::Brief : Minimization::Thorough);
  return best;
}

Ruling Shrinker::ruling_on(const Hit& hit) {
  const bool is_compared = hit.oracle == "reference" && hit.kind == Violation::Kind::Mismatch;
  if (is_compared && kAcceptsInvalid.is_in(hit)) return {Validity::Invalid, hit.site};
  // The arguments of a program's call are not at hand.
  if (is_compared && (kRejectsValid.is_in(hit) || hit.test_case.is_program()))
    return {Validity::Valid};
  return runner_.ruling_on(hit.test_case);
}

}  // namespace atenfuzz
