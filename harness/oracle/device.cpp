// The `device` oracle: another device agrees with the CPU.
#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/reference.hpp"

namespace atenfuzz {
namespace {

void check_device(Trial& trial) {
  if (trial.has_overlapping_write()) return trial.exempt(Exemption::OverlappingWrite);
  const Equivalent equivalent{.rule = "the device agrees with the CPU",
                              .description = "on the CPU",
                              .calls = {trial.test_case},
                              .observed = trial.rerun({.on_cpu = true}),
                              .is_other_kernel = true};
  std::optional<Violation> violation = difference_from_equivalent(trial, equivalent);
  if (!violation) return;
  // Another solver may choose another basis. The `reference` oracle checks its properties.
  if (kWrongValue.is_in(*violation) && trial.schema().is(Trait::ChoosesBasis)) {
    return trial.skip(Skipped::Values);
  }
  // The reference knows what the documentation leaves open, such as the shape of an unused output.
  const bool both_are_right = ask_reference(trial, trial.observed()).approves() &&
                              ask_reference(trial, equivalent.observed).approves();
  if (!both_are_right) trial.report(std::move(*violation));
}

Judge bind_device(const Schema& schema, const OracleContext& context) {
  return context.target.device == "cpu" || schema.is(Trait::ReadsDevice) ? Judge() : check_device;
}

}  // namespace

extern const Oracle kDeviceOracle{.name = "device",
                                  .rule = "the device must agree with the CPU",
                                  .bind = bind_device,
                                  .equivalent_prefix = "cpu_",
                                  .judges_in_place = true,
                                  .demands_result = true};

}  // namespace atenfuzz
