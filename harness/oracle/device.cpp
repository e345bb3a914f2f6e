// The `device` oracle: another device agrees with the CPU.
#include "harness/oracle/latitude.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/twin.hpp"
#include "harness/oracle/umpire.hpp"

namespace atenfuzz {
namespace {

/// Operators that report where a tensor is.
constexpr std::string_view kReadDevice =
    "get_device is_pinned cudnn_is_acceptable _fused_sdp_choice _batch_norm_impl_index _autocast_*";

/// Another solver may give the vectors other signs, and eigenvalues another order. The `reference`
/// oracle checks these values by their properties.
constexpr std::string_view kChooseABasis =
    "svd *linalg_svd *linalg_eigh linalg_eig *linalg_eigvals";

void check_device(Trial& trial) {
  if (has_overlapping_write(trial.test_case)) return trial.exempt(Exemption::OverlappingWrite);
  const Twin twin{.rule = "the device agrees with the CPU",
                  .description = "on the CPU",
                  .calls = {trial.test_case},
                  .outcome = trial.run(trial.test_case, {.on_cpu = true})};
  std::optional<Fault> fault = difference_from_twin(trial, twin);
  if (!fault) return;
  if (fault->symptom == "value" && matches_any_glob(trial.schema().name, kChooseABasis)) {
    return trial.skip(Skipped::Values);
  }
  // The reference knows what the documentation leaves open, such as the shape of an unused output.
  if (!Umpire(trial, twin.outcome).finds_both_right()) trial.report(std::move(*fault));
}

}  // namespace

Oracle device_oracle(const Schema& schema, const Bench& bench) {
  return bench.target.device == "cpu" || matches_any_glob(schema.name, kReadDevice) ? Oracle()
                                                                                    : check_device;
}

}  // namespace atenfuzz
