#include "harness/triage/compiler_root.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/oracle/symptom.hpp"
#include "harness/triage/root.hpp"

namespace atenfuzz {
namespace {

/// The operators of a minimized program. Views matter only where there is nothing else.
std::string operators_of(const Case& program) {
  std::vector<std::string> names;
  for (const Call& call : program.calls) {
    const std::string name(kernel_of(call.schema->base_operator()));
    if (!call.schema->returns_view() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.empty()) names.push_back(program.schema().base_operator());
  return fmt::to_string(fmt::join(names, " then "));
}

/// An error that the tracing machinery raises is the same whichever operator has led to it.
bool is_in_shared_code(const Hit& hit) {
  return kRejectsValid.is_in(hit) &&
         matches_any_glob(hit.site, "_functorch/* _dynamo/variables/* export/* _export/*");
}

}  // namespace

Hit without_later_calls(Hit hit, CaseRunner& runner) {
  while (hit.test_case.calls.size() > 1) {
    std::vector<Hit> hits =
        runner.examine(first_calls(hit.test_case, hit.test_case.calls.size() - 1), hit.oracle);
    const auto same = std::ranges::find(hits, hit.symptom, &Hit::symptom);
    if (same == hits.end()) break;
    hit = std::move(*same);
  }
  return hit;
}

std::size_t first_stage_with(const Hit& hit, CaseRunner& runner, const TargetInfo& target) {
  std::size_t stage = target.stages.size() - 1;
  const auto shows_at = [&](std::size_t earlier) {
    const std::vector<Hit> hits = runner.examine(hit.test_case, hit.oracle, CaseRunner::Wait::Fully,
                                                 Scope::LastCall, earlier);
    return std::ranges::count(hits, hit.symptom, &Hit::symptom) > 0;
  };
  while (stage > 0 && shows_at(stage - 1)) --stage;
  return stage;
}

std::string root_in_compiler(const Hit& hit, const Trigger& trigger, const std::string& stage) {
  if (is_in_shared_code(hit)) return as_utf8(fmt::format("{}: {}", stage, hit.site));
  // Inductor's kernels read storage, so this fault is the same whichever operator reads it.
  if (stage == "Inductor" && trigger.conditions.has(Condition::LazyView) &&
      trigger.effect == Effect::WrongResult)
    return "Inductor: the sign of a conjugate or negative view is lost";
  std::string subject = operators_of(hit.test_case);
  if (kWrongGradient.is_in(hit)) subject.insert(0, "the backward of ");
  const auto condition = trigger.conditions.without({Condition::Program}).most_telling();
  return fmt::format("{}: {} {}{}", stage, subject, class_of_fault(hit),
                     condition ? fmt::format(" with {}", info(*condition).phrase) : "");
}

}  // namespace atenfuzz
