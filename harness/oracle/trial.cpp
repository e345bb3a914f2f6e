#include "harness/oracle/trial.hpp"

#include "harness/execute/libtorch/device_errors.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/symptom.hpp"

namespace atenfuzz {
namespace {

/// A process has one context on a GPU, which the reference shares with LibTorch.
bool is_context_lost = false;

Violation device_error_of(const Failure& failure, const Schema& schema) {
  const std::string site = site_of_device_error(failure, schema);
  return {.kind = Violation::Kind::Assert,
          .symptom = kDeviceError,
          .site = site,
          .detail = site,
          .expected = result_or_rejection(),
          .actual = outcome_of(failure)};
}

}  // namespace

void blame_second(Violation& violation, const TargetInfo& second) {
  violation.oracle = "against";
  violation.wrong = Blame::Against;
  violation.site = fmt::format("{}: {}", kind_of(second), violation.site);
  violation.detail = fmt::format("on {}, {}", label_of(second), violation.detail);
}

Trial::Trial(const Case& test_case, const OracleContext& context, const Caller& caller,
             const reference::Overload& reference)
    : test_case(test_case), context(context), caller_(caller), reference_(reference) {
  verdict.observed = run(test_case);
  if (test_case.is_program()) in_program_ = last_call_of(test_case, observed());
}

bool Trial::has_overlapping_write() const {
  if (!schema().writes()) return false;
  for (std::size_t i = 0; i < call().args.size(); ++i) {
    if (schema().parameters[i].written && any_tensor(call().args[i], &Tensor::may_share_storage))
      return true;
  }
  return in_program_ ? in_program_->overlaps : has_alias(call());
}

void Trial::judge_instead(const Case& other, const std::function<void(Trial&)>& judge) {
  if (other == test_case) return judge(*this);
  const Caller caller = [&](const Case& called, const CallOptions& options, std::string_view) {
    return caller_(called, options, oracle_);
  };
  Trial trial(other, context, caller, reference_);
  trial.verdict.hits.clear();  // an assert in it is for the search of that very call
  judge(trial);
  verdict.exemptions |= trial.verdict.exemptions;
  skip(trial.verdict.skipped);
  for (const Hit& hit : trial.verdict.hits) report(hit, hit.test_case);
}

Observation Trial::rerun(const CallOptions& options) {
  Observation again = run(test_case, options);
  if (!in_program_) return again;
  // Rounding, or what no document specifies, may have given the last call other values this time.
  const std::optional<LastCall> other = last_call_of(test_case, again);
  if (other && other->call == call()) return again;
  return stands_alone() ? run(call(), options)
                        : unsupported("its arguments differ from run to run");
}

Observation Trial::run(const Case& other, const CallOptions& options) {
  bool& is_lost = options.on_second ? is_seconds_device_lost_ : is_targets_device_lost_;
  if (is_lost && !options.on_cpu) return unsupported("the device is unusable");
  Observation seen = caller_(other, options, oracle_);
  if (seen.spoils_process) is_lost = is_context_lost = verdict.observed.spoils_process = true;
  if (seen.damage && updates_running_statistics(*seen.damage)) {
    exempt(Exemption::RunningStatistics);
    seen.damage.reset();
  }
  if (&other.schema() != &schema() || options.is_optional || options.transform != nullptr)
    return seen;
  if (options.on_second) {
    if (seen.failure && seen.failure->kind == Failure::Kind::DeviceError &&
        !context.target.mirrors_eager &&
        !why_crash_is_allowed(call_as_made(other, seen).value_or(other.last()))) {
      Violation error = device_error_of(*seen.failure, schema());
      blame_second(error, *context.second);
      report(std::move(error), other);
    }
    return seen;
  }
  if (seen.failure) report_failure(other, seen, *seen.failure);
  if (seen.backward && seen.backward->failure) report_failure(other, seen, *seen.backward->failure);
  return seen;
}

void Trial::report_failure(const Case& called, const Observation& seen, const Failure& failure) {
  if (failure.kind == Failure::Kind::Rejection || failure.kind == Failure::Kind::Unsupported)
    return;
  const bool is_assert = failure.kind == Failure::Kind::Assert;
  const bool is_device_error = failure.kind == Failure::Kind::DeviceError;
  const std::optional<Call> made = call_as_made(called, seen);
  // An argument that could not be read may have been too large for that.
  if (failure.kind == Failure::Kind::OutOfMemory && (!made || has_large_argument(*made))) return;
  if (const auto exemption = made ? why_crash_is_allowed(*made) : std::nullopt)
    return exempt(*exemption);
  if (is_device_error) return report(device_error_of(failure, schema()), called);
  report({.kind = is_assert ? Violation::Kind::Assert : Violation::Kind::Memory,
          .symptom = is_assert ? kInternalAssert : kRunawayAllocation,
          .site = is_assert ? failure.site : "memory cap",
          .detail = is_assert ? "internal assert in " + failure.site
                              : "a call with small arguments reaches the memory cap",
          .expected = result_or_rejection(),
          .actual = outcome_of(failure)},
         called);
}

void Trial::report_internal_error() {
  const auto& failure = observed().failure;
  if (!failure || !failure->is_accident() || !verdict.hits.empty() || !has_call() ||
      context.target.mirrors_eager || schema().is(Trait::InfersOrViews)) {
    return;
  }
  if (const auto exemption = why_crash_is_allowed(call())) return exempt(*exemption);
  hand_to(kSandbox);
  report({.kind = Violation::Kind::Assert,
          .symptom = kInternalError,
          .site = failure->site,
          .detail = fmt::format("{}: {}", failure->site, first_line(failure->message)),
          .expected = result_or_rejection()});
}

void Trial::exempt(Exemption exemption) {
  verdict.add(exemption);
  if (exemption == Exemption::AuxiliaryOutput || exemption == Exemption::RunningStatistics) return;
  skip(exemption == Exemption::OverlappingWrite ? Skipped::Everything : Skipped::Values);
}

const reference::Answer* Trial::answer() {
  if (!reference_ || !has_call() || !stands_alone()) return nullptr;
  if (!reference_call_) call_reference();
  return &reference_call_->answer();
}

void Trial::call_reference() {
  const bool is_on_gpu = context.backend != reference::Backend::Cpu;
  if (!is_on_gpu || !is_context_lost) {
    try {
      reference_call_.emplace(reference_, call(), context.target.release);
      return;
    } catch (const std::bad_alloc&) {
      if (!is_on_gpu) throw;
    }
  }
  // The GPU is full or unusable, and the CPU gives the same answer.
  cpu_reference_ = find_reference(schema(), reference::Backend::Cpu);
  reference_call_.emplace(cpu_reference_, call(), context.target.release);
}

void Trial::report(Violation violation, const Case& shown_by) {
  violation.site = as_utf8(violation.site);  // as it will be stored
  // An oracle's calls often repeat a fault of the first.
  for (const Hit& earlier : verdict.hits) {
    if (earlier.is_same_as(violation)) return;
  }
  violation.oracle = oracle_;
  if (violation.actual.outcome.empty()) violation.actual = outcome_of(observed());
  verdict.hits.push_back({std::move(violation), shown_by});
}

}  // namespace atenfuzz
