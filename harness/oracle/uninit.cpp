// The `uninit` oracle: the result does not change with the byte that fresh memory holds.
#include <algorithm>

#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

/// As a float it is a NaN, which even a multiplication by zero does not hide.
constexpr std::byte kOtherFill{0xff};

std::string ignores_fresh_memory(const Violation& violation, const Script& script) {
  if (!script.is_on_cpu)
    throw NeedsReplay("the fault shows only when the device's memory is guarded");
  const auto contents = [&](Script::Side side) {
    return script.contents(
        script.output(required(violation.expected.output, "output"), violation.actual, side));
  };
  return script.unless_rejected(
      script.run(Script::Side::Equivalent) + script.choose("fill = 0xff\n", "fill = 0xff;\n") +
          script.run(),
      script.expect(contents(Script::Side::Tested) + " == " + contents(Script::Side::Equivalent),
                    "unwritten memory shows in the result"));
}

const Symptom kUninitialised{.name = "uninitialised",
                             .check = ignores_fresh_memory,
                             .is_in_values = true,
                             .second_call = SecondCall::Same,
                             .precaution = Precaution::GuardBehind};

/// All NaNs are equal, and there is no tolerance.
bool differ(const Value& a, const Value& b) {
  const auto* x = a.get_if<Tensor>();
  const auto* y = b.get_if<Tensor>();
  if (a == b || x == nullptr || y == nullptr || x->shape != y->shape || x->dtype != y->dtype) {
    return a != b;
  }
  for (std::int64_t i = 0; i < x->numel(); ++i) {
    if (distance(x->dtype, x->at(i), y->at(i)) != 0) return true;
  }
  return false;
}

/// The first output that differs, workspaces aside.
std::optional<std::size_t> first_difference(const Schema& schema, const Observation& a,
                                            const Observation& b) {
  for (std::size_t i = 0;
       i + workspace_outputs(schema) < std::min(a.outputs.size(), b.outputs.size()); ++i) {
    if (differ(a.outputs[i], b.outputs[i])) return i;
  }
  return std::nullopt;
}

/// What differs between two equal calls, such as an address, says nothing about the fill.
bool is_repeatable(Trial& trial, const Observation& other) {
  const auto repeats = [&](const Observation& outcome, const CallOptions& options) {
    const Observation again = trial.rerun(options);
    return again.accepted() && !first_difference(trial.schema(), outcome, again);
  };
  if (trial.context.target.device == "cpu") return repeats(trial.observed(), {});
  // A device sums in no fixed order. With only two possible results, one repeat would often agree.
  constexpr int kRepeatsOnDevice = 8;
  for (int i = 0; i < kRepeatsOnDevice; ++i) {
    if (!repeats(trial.observed(), {}) || !repeats(other, {.fill = kOtherFill})) return false;
  }
  return true;
}

void check_fill(Trial& trial) {
  const Observation& first = trial.observed();
  if (!first.accepted()) return;
  if (first.damage) return trial.skip();
  const Observation other = trial.rerun({.fill = kOtherFill});
  if (!other.accepted()) return trial.skip();
  const auto output = first_difference(trial.schema(), first, other);
  if (!output) return;
  if (!is_repeatable(trial, other)) return trial.skip();
  if (const auto exemption = why_crash_is_allowed(trial.call())) return trial.exempt(*exemption);
  Violation violation{
      .symptom = kUninitialised,
      .site = "the result does not depend on unwritten memory",
      .detail = fmt::format("output {} changes with the byte that fresh memory holds", *output),
      .expected = outcome_of(other),
      .actual = outcome_of(first)};
  violation.expected.output = output;
  violation.expected.fill = std::to_integer<int>(kOtherFill);
  violation.actual.fill = std::to_integer<int>(CallOptions{}.fill);
  trial.report(std::move(violation));
}

Judge bind_uninit(const Schema& schema, const OracleContext& /*context*/) {
  return schema.is(Trait::LeavesUnwritten) ? Judge() : check_fill;
}

}  // namespace

extern const Oracle kUninitOracle{.name = "uninit",
                                  .rule = "a result may not depend on what fresh memory holds",
                                  .bind = bind_uninit,
                                  .symptoms = {&kUninitialised},
                                  .needs = &TargetInfo::guards_memory,
                                  .judges_in_place = true};

}  // namespace atenfuzz
