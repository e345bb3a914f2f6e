// The `device` oracle: another device agrees with the CPU.
#include "harness/oracle/latitude.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/twin.hpp"

namespace atenfuzz {
namespace {

/// Operators that report where a tensor is.
constexpr std::string_view kReadDevice =
    "get_device is_pinned cudnn_is_acceptable _fused_sdp_choice _batch_norm_impl_index _autocast_*";

void check_device(Trial& trial) {
  if (has_overlapping_write(trial.test_case)) return trial.exempt(Exemption::OverlappingWrite);
  const Twin twin{.rule = "the device agrees with the CPU",
                  .description = "on the CPU",
                  .calls = {trial.test_case},
                  .outcome = trial.run(trial.test_case, {.on_cpu = true})};
  compare_with_twin(trial, twin);
}

}  // namespace

Oracle device_oracle(const Schema& schema, const Bench& bench) {
  return bench.target.device == "cpu" || matches_any_glob(schema.name, kReadDevice) ? Oracle()
                                                                                    : check_device;
}

}  // namespace atenfuzz
