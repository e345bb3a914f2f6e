// The `device` oracle: another device agrees with the CPU.
#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/reference_opinion.hpp"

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
  const Equivalent equivalent{.rule = "the device agrees with the CPU",
                              .description = "on the CPU",
                              .calls = {trial.test_case},
                              .outcome = trial.run(trial.test_case, {.on_cpu = true})};
  std::optional<Violation> fault = difference_from_equivalent(trial, equivalent);
  if (!fault) return;
  if (fault->symptom == "value" && matches_any_glob(trial.schema().name, kChooseABasis)) {
    return trial.skip(Skipped::Values);
  }
  // The reference knows what the documentation leaves open, such as the shape of an unused output.
  if (!ReferenceOpinion(trial, equivalent.outcome).finds_both_right())
    trial.report(std::move(*fault));
}

}  // namespace

Oracle device_oracle(const Schema& schema, const OracleContext& context) {
  return context.target.device == "cpu" || matches_any_glob(schema.name, kReadDevice)
             ? Oracle()
             : check_device;
}

}  // namespace atenfuzz
