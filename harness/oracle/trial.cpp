#include "harness/oracle/trial.hpp"

#include "harness/case/write_json.hpp"
#include "harness/execute/libtorch/device_errors.hpp"
#include "harness/oracle/exemptions.hpp"

namespace atenfuzz {
namespace {

/// A process has one context on a GPU, which the reference shares with LibTorch.
bool is_context_lost = false;

Violation fault_of_device_error(const Case& called, const Failure& failure) {
  const std::string site = site_of_device_error(failure, *called.schema);
  return {.kind = Violation::Kind::Assert,
          .symptom = "device-error",
          .site = site,
          .detail = site,
          .expected = result_or_rejection(),
          .actual = to_json(Observation{.failure = failure}),
          .test_case = called};
}

}  // namespace

Json result_or_rejection() { return {{"outcome", "a result or a clean rejection"}}; }

Violation blamed_on_second(Violation fault, const TargetInfo& second) {
  fault.oracle = "against";
  fault.wrong = "against";
  fault.site = fmt::format("{}: {}", kind_of(second), fault.site);
  fault.detail = fmt::format("on {}, {}", label_of(second), fault.detail);
  return fault;
}

Trial::Trial(const Case& test_case, const OracleContext& context, const Caller& caller,
             const reference::Overload& reference)
    : test_case(test_case), context(context), caller_(caller), reference_(reference) {
  verdict.outcome = run(test_case);
}

Observation Trial::run(const Case& other, const CallOptions& options) {
  bool& is_lost = options.on_second ? is_seconds_device_lost_ : is_targets_device_lost_;
  if (is_lost && !options.on_cpu) return {.failure = Failure{.kind = Failure::Kind::Unsupported}};
  Observation outcome = caller_(other, options, oracle_);
  if (outcome.spoils_process) is_lost = is_context_lost = verdict.outcome.spoils_process = true;
  if (outcome.damage && updates_running_statistics(*outcome.damage)) {
    exempt(Exemption::RunningStatistics);
    outcome.damage.reset();
  }
  if (other.schema != test_case.schema) return outcome;
  if (options.on_second) {
    if (outcome.failure && outcome.failure->kind == Failure::Kind::DeviceError &&
        !context.target.mirrors_eager && !why_crash_is_allowed(other)) {
      report(blamed_on_second(fault_of_device_error(other, *outcome.failure), *context.second));
    }
    return outcome;
  }
  if (outcome.failure) report_failure(other, *outcome.failure);
  if (outcome.backward && outcome.backward->failure) {
    report_failure(other, *outcome.backward->failure);
  }
  return outcome;
}

void Trial::report_failure(const Case& called, const Failure& failure) {
  const bool is_assert = failure.kind == Failure::Kind::Assert;
  const bool is_runaway = failure.kind == Failure::Kind::OutOfMemory && !has_large_argument(called);
  const bool is_device_error = failure.kind == Failure::Kind::DeviceError;
  if (!is_assert && !is_runaway && !is_device_error) return;
  if (const auto exemption = why_crash_is_allowed(called)) return exempt(*exemption);
  if (is_device_error) return report(fault_of_device_error(called, failure));
  report({.kind = is_assert ? Violation::Kind::Assert : Violation::Kind::Memory,
          .symptom = is_assert ? "internal-assert" : "runaway-allocation",
          .site = is_assert ? failure.site : "memory cap",
          .detail = is_assert ? "internal assert in " + failure.site
                              : "a call with small arguments reaches the memory cap",
          .expected = result_or_rejection(),
          .actual = to_json(Observation{.failure = failure}),
          .test_case = called});
}

void Trial::exempt(Exemption exemption) {
  verdict.exemptions |= std::uint64_t{1} << static_cast<int>(exemption);
  if (exemption == Exemption::AuxiliaryOutput || exemption == Exemption::RunningStatistics) return;
  skip(exemption == Exemption::OverlappingWrite ? Skipped::Everything : Skipped::Values);
}

const reference::Answer* Trial::answer() {
  if (!reference_) return nullptr;
  if (!reference_call_) ask_reference();
  return &reference_call_->answer();
}

void Trial::ask_reference() {
  const bool is_on_gpu = context.backend != reference::Backend::Cpu;
  if (!is_on_gpu || !is_context_lost) {
    try {
      reference_call_.emplace(reference_, test_case, context.target.release);
      return;
    } catch (const std::bad_alloc&) {
      if (!is_on_gpu) throw;
    }
  }
  // The GPU is full or unusable, and the CPU gives the same answer.
  cpu_reference_ = find_reference(schema(), reference::Backend::Cpu);
  reference_call_.emplace(cpu_reference_, test_case, context.target.release);
}

void Trial::report(Violation fault) {
  // An oracle's calls often repeat a fault of the first.
  for (const Violation& earlier : verdict.faults) {
    if (earlier.is_same_as(fault)) return;
  }
  fault.oracle = oracle_;
  if (fault.test_case.schema == nullptr) fault.test_case = test_case;
  verdict.faults.push_back(std::move(fault));
}

}  // namespace atenfuzz
