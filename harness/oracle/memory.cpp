// The `memory` oracle: a call stays inside its tensors, and leaves them whole.
//
// Every call has its blocks against a guard page at their back, where an overrun kills the worker.
// This repeats it with the guard at their front, and reports the damage that does not kill.
// A device's blocks have a canary on each side and no guard, so there one call shows all.
#include "harness/case/write_json.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

Violation fault_of(const Damage& damage, const Observation& outcome) {
  switch (damage.symptom) {
    case Damage::Symptom::WritesReadOnly:
      return {.symptom = "writes-read-only",
              .site = "a write to " + damage.place,
              .detail = damage.place + " is written to, though the schema calls it read-only"};
    case Damage::Symptom::ShapeExceedsStorage:
      return {.symptom = "shape-exceeds-storage",
              .site = std::string(outcome.accepted() ? "a shape that does not fit its storage"
                                                     : kFailedResize),
              .detail = damage.place + " is left with a shape that does not fit its storage"};
    case Damage::Symptom::OutOfBoundsWrite: break;
  }
  return {.symptom = "out-of-bounds-write",
          .site = "a write just outside a tensor",
          .detail = "bytes just outside a tensor are overwritten"};
}

void check_memory(Trial& trial) {
  const Observation& outcome = trial.outcome();
  std::optional<Damage> damage = outcome.damage;
  if (!damage && outcome.accepted() && trial.context.target.device == "cpu") {
    damage = trial.run(trial.test_case, {.guard = guarded_memory::Side::Front}).damage;
  }
  if (!damage) return;
  // Whether a huge allocation fails depends on the memory cap, which is ours.
  if (outcome.failure && outcome.failure->kind == Failure::Kind::OutOfMemory) return trial.skip();
  if (const auto exemption = why_crash_is_allowed(trial.test_case)) return trial.exempt(*exemption);
  Violation fault = fault_of(*damage, outcome);
  fault.kind = Violation::Kind::Memory;
  fault.expected = result_or_rejection();
  fault.actual = to_json(outcome);
  fault.actual["damaged"] = damage->place;
  trial.report(std::move(fault));
}

}  // namespace

Oracle memory_oracle(const Schema& /*schema*/, const OracleContext& /*context*/) {
  return check_memory;
}

}  // namespace atenfuzz
