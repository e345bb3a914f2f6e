// The `memory` oracle: a call stays inside its tensors, and leaves them whole.
//
// Every call has its blocks against a guard page at their back, where an overrun kills the worker.
// This repeats it with the guard at their front, and reports the damage that does not kill.
#include "harness/case/write_json.hpp"
#include "harness/oracle/latitude.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

std::string describe(const Damage& damage) {
  if (damage.symptom == "writes-read-only")
    return fmt::format("{} is written to, though the schema calls it read-only", damage.place);
  if (damage.symptom == "shape-exceeds-storage")
    return fmt::format("{} is left with a shape that does not fit its storage", damage.place);
  return "bytes just outside a tensor are overwritten";
}

void check_memory(Trial& trial) {
  std::optional<Damage> damage = trial.outcome().damage;
  if (!damage && trial.outcome().accepted()) {
    damage = trial.run(trial.test_case, {.guard = guarded_memory::Side::Front}).damage;
  }
  if (!damage) return;
  if (const auto exemption = why_crash_is_allowed(trial.test_case)) return trial.exempt(*exemption);
  Json actual = to_json(trial.outcome());
  actual["damaged"] = damage->place;
  // Which `out=` argument is damaged first is an accident of the case.
  const auto position = trial.schema().find(damage->place);
  const bool is_out = position && trial.schema().parameters[*position].is_out();
  trial.report({.kind = Fault::Kind::Memory,
                .symptom = damage->symptom,
                .site = fmt::format("{}{}{}", damage->symptom, damage->place.empty() ? "" : ": ",
                                    is_out ? "out" : damage->place),
                .detail = describe(*damage),
                .expected = result_or_rejection(),
                .actual = std::move(actual)});
}

}  // namespace

Oracle memory_oracle(const Schema& /*schema*/, const Bench& /*bench*/) { return check_memory; }

}  // namespace atenfuzz
