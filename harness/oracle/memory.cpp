// The `memory` oracle: a call stays inside its tensors, and leaves them whole.
//
// Every call has its blocks against a guard page at their back, where an overrun kills the worker.
// This repeats it with the guard at their front, and reports the damage that does not kill.
// A device's blocks have a canary on each side and no guard, so there one call shows all.
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

std::string fits_storage(const Violation& violation, const Script& script) {
  const auto all_fit = [&](const std::string& tensors) {
    return script.expect(
        script.choose(fmt::format("all(map(fits_storage, strided({})))", tensors),
                      fmt::format("std::ranges::all_of(tensors_of({}), fits_storage)", tensors)),
        "the operator leaves a shape that exceeds the storage");
  };
  const std::string& place = required(violation.actual.damaged, "damaged");
  if (place != kTheResult && place != kAGradient) {
    return script.unless_rejected(script.run_all()) + all_fit(script.argument(place));
  }
  if (place == kTheResult) return script.unless_rejected(script.run(), all_fit("result"));
  return script.unless_rejected(script.run() + script.backward(true), all_fit("computed"));
}

std::string leaves_unchanged(const Violation& violation, const Script& script) {
  const std::string contents =
      script.contents(script.argument(required(violation.actual.damaged, "damaged")));
  return script.assign("before", contents) + script.unless_rejected(script.run_all()) +
         script.expect(contents + " == before",
                       "the operator writes to an argument that is read-only");
}

const Symptom kWritesReadOnly{.name = "writes-read-only",
                              .check = leaves_unchanged,
                              .rule = "a call may write only what its schema says",
                              .fault = "writes to an input"};
const Symptom kShapeExceedsStorage{
    .name = "shape-exceeds-storage", .check = fits_storage, .harm = Harm::Crash};
const Symptom kOutOfBoundsWrite{.name = "out-of-bounds-write",
                                .check = stays_in_bounds,
                                .harm = Harm::Crash,
                                .precaution = Precaution::GuardBehind};

Violation violation_of(const Damage& damage, const Observation& outcome) {
  switch (damage.symptom) {
    case Damage::Symptom::WritesReadOnly:
      return {.symptom = kWritesReadOnly,
              .site = "a write to " + damage.place,
              .detail = damage.place + " is written to, though the schema calls it read-only"};
    case Damage::Symptom::ShapeExceedsStorage:
      return {.symptom = kShapeExceedsStorage,
              .site = std::string(outcome.accepted() ? "a shape that does not fit its storage"
                                                     : kFailedResize),
              .detail = damage.place + " is left with a shape that does not fit its storage"};
    case Damage::Symptom::OutOfBoundsWrite: break;
  }
  return {.symptom = kOutOfBoundsWrite,
          .site = "a write just outside a tensor",
          .detail = "bytes just outside a tensor are overwritten"};
}

void check_memory(Trial& trial) {
  const Observation& outcome = trial.observed();
  std::optional<Damage> damage = outcome.damage;
  if (!damage && outcome.accepted() && trial.context.target.device == "cpu") {
    damage = trial.rerun({.guard = guarded_memory::Side::Front}).damage;
  }
  if (!damage) return;
  // Whether a huge allocation fails depends on the memory cap, which is ours.
  if (outcome.failure && outcome.failure->kind == Failure::Kind::OutOfMemory) return trial.skip();
  if (const auto exemption = why_crash_is_allowed(trial.call())) return trial.exempt(*exemption);
  Violation violation = violation_of(*damage, outcome);
  violation.kind = Violation::Kind::Memory;
  violation.expected = result_or_rejection();
  violation.actual = outcome_of(outcome);
  violation.actual.damaged = damage->place;
  trial.report(std::move(violation));
}

Judge bind_memory(const Schema& /*schema*/, const OracleContext& /*context*/) {
  return check_memory;
}

}  // namespace

extern const Oracle kMemoryOracle{
    .name = "memory",
    .rule = "a call, valid or not, must stay within its memory and leave its tensors usable",
    .bind = bind_memory,
    .symptoms = {&kWritesReadOnly, &kShapeExceedsStorage, &kOutOfBoundsWrite},
    .needs = &TargetInfo::guards_memory,
    .judges_in_place = true};

}  // namespace atenfuzz
