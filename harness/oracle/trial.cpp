#include "harness/oracle/trial.hpp"

#include "harness/case/write_json.hpp"
#include "harness/oracle/latitude.hpp"

namespace atenfuzz {

Json result_or_rejection() { return {{"outcome", "a result or a clean rejection"}}; }

Fault blamed_on_second(Fault fault, const TargetInfo& second) {
  fault.oracle = "against";
  fault.wrong = "against";
  fault.site = fmt::format("{}: {}", kind_of(second), fault.site);
  fault.detail = fmt::format("on {}, {}", label_of(second), fault.detail);
  return fault;
}

Trial::Trial(const Case& test_case, const Bench& bench, const Caller& caller,
             const reference::Overload& reference)
    : test_case(test_case), bench(bench), caller_(caller), reference_(reference) {
  verdict.outcome = run(test_case);
}

Outcome Trial::run(const Case& other, const CallOptions& options) {
  if (verdict.outcome.spoils_process) {
    return {.failure = Failure{.kind = Failure::Kind::Unsupported}};
  }
  Outcome outcome = caller_(other, options, oracle_);
  verdict.outcome.spoils_process = outcome.spoils_process;
  if (outcome.damage && updates_running_statistics(*outcome.damage)) {
    exempt(Exemption::RunningStatistics);
    outcome.damage.reset();
  }
  if (other.schema != test_case.schema || options.on_second) return outcome;
  if (outcome.failure) report_failure(other, *outcome.failure);
  if (outcome.backward && outcome.backward->failure) {
    report_failure(other, *outcome.backward->failure);
  }
  return outcome;
}

void Trial::report_failure(const Case& called, const Failure& failure) {
  const bool is_assert = failure.kind == Failure::Kind::Assert;
  const bool is_runaway = failure.kind == Failure::Kind::OutOfMemory && !has_large_argument(called);
  if (!is_assert && !is_runaway) return;
  if (const auto exemption = why_crash_is_allowed(called)) return exempt(*exemption);
  report({.kind = is_assert ? Fault::Kind::Assert : Fault::Kind::Memory,
          .symptom = is_assert ? "internal-assert" : "runaway-allocation",
          .site = is_assert ? failure.site : "memory cap",
          .detail = is_assert ? "internal assert in " + failure.site
                              : "a call with small arguments reaches the memory cap",
          .expected = result_or_rejection(),
          .actual = to_json(Outcome{.failure = failure}),
          .test_case = called});
}

void Trial::exempt(Exemption exemption) {
  verdict.exemptions |= std::uint64_t{1} << static_cast<int>(exemption);
  if (exemption == Exemption::AuxiliaryOutput || exemption == Exemption::RunningStatistics) return;
  skip(exemption == Exemption::OverlappingWrite ? Skipped::Everything : Skipped::Values);
}

const reference::Answer* Trial::answer() {
  if (!reference_) return nullptr;
  if (!reference_call_) reference_call_.emplace(reference_, test_case, bench.target.release);
  return &reference_call_->answer();
}

void Trial::report(Fault fault) {
  // An oracle's calls often repeat a fault of the first.
  for (const Fault& earlier : verdict.faults) {
    if (earlier.is_same_as(fault)) return;
  }
  fault.oracle = oracle_;
  if (fault.test_case.schema == nullptr) fault.test_case = test_case;
  verdict.faults.push_back(std::move(fault));
}

}  // namespace atenfuzz
