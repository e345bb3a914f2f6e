#include "harness/oracle/oracle.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/oracle/function/oracles.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {

// In the order in which they are asked. Each is defined in the file of its name.
#define ATENFUZZ_ORACLES(ORACLE) \
  ORACLE(kReferenceOracle)       \
  ORACLE(kMemoryOracle)          \
  ORACLE(kUninitOracle)          \
  ORACLE(kVariantOracle)         \
  ORACLE(kLayoutOracle)          \
  ORACLE(kConsistencyOracle)     \
  ORACLE(kViewOracle)            \
  ORACLE(kDenseOracle)           \
  ORACLE(kBatchOracle)           \
  ORACLE(kBackwardOracle)        \
  ORACLE(kVmapOracle)            \
  ORACLE(kForwardAdOracle)       \
  ORACLE(kDoubleBackwardOracle)  \
  ORACLE(kDeviceOracle)          \
  ORACLE(kAgainstOracle)

#define ATENFUZZ_DECLARE(oracle) extern const Oracle oracle;
#define ATENFUZZ_LIST(oracle) &(oracle),
ATENFUZZ_ORACLES(ATENFUZZ_DECLARE)
constexpr const Oracle* kOracles[] = {ATENFUZZ_ORACLES(ATENFUZZ_LIST)};

std::vector<std::string_view> oracle_names() {
  std::vector<std::string_view> names = {"none"};
  for (const Oracle* oracle : kOracles) names.push_back(oracle->name);
  return names;
}

std::vector<const Oracle*> select_oracles(std::span<const std::string> names) {
  const std::vector<std::string_view> known = oracle_names();
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    throw Error("--oracles: '{}' is not one of {}{}", name, fmt::join(known, ", "),
                did_you_mean(name, known));
  }
  std::vector<const Oracle*> selected;
  for (const Oracle* oracle : kOracles) {
    if (names.empty() || std::ranges::count(names, oracle->name) > 0) selected.push_back(oracle);
  }
  return selected;
}

bool can_judge(const Oracle& oracle, const TargetInfo& target) {
  if (target.is_function) return false;  // it has oracles of its own
  if (target.compiles()) return &oracle == &kAgainstOracle;
  return oracle.needs == nullptr || target.*oracle.needs;
}

void fit_oracles(std::vector<const Oracle*>& oracles, bool were_named, const TargetInfo& target) {
  std::erase_if(oracles, [&](const Oracle* oracle) {
    if (were_named && !can_judge(*oracle, target)) {
      throw Error("--oracles: '{}' cannot judge the target '{}'", oracle->name, target.name);
    }
    // A fault that it shares with eager is eager's.
    return !can_judge(*oracle, target) ||
           (!were_named && target.mirrors_eager && oracle != &kAgainstOracle);
  });
}

const Oracle& oracle_of(const Violation& violation) {
  static const Oracle unknown{.rule = "its oracle requires this"};
  const auto* found = std::ranges::find(kOracles, violation.oracle, &Oracle::name);
  return found != std::end(kOracles) ? **found : unknown;
}

const Symptom& symptom_of(const Violation& violation) {
  static const auto all = [] {
    std::vector symptoms = {&kInternalAssert,    &kInternalError,  &kFatalSignal,  &kExit,
                            &kOutOfBounds,       &kTimeout,        &kDeviceFault,  &kDeviceError,
                            &kRunawayAllocation, &kAcceptsInvalid, &kRejectsValid, &kWrongCount,
                            &kWrongDType,        &kWrongShape,     &kWrongValue};
    for (const Oracle* oracle : kOracles)
      std::ranges::copy(oracle->symptoms, std::back_inserter(symptoms));
    for (const Oracle* oracle : function_oracles())
      std::ranges::copy(oracle->symptoms, std::back_inserter(symptoms));
    return symptoms;
  }();
  static const Symptom unknown{.check = [](const Violation&, const Script&) -> std::string {
    throw NeedsReplay("this version of atenfuzz does not know the symptom");
  }};
  const auto found = std::ranges::find(all, violation.symptom, &Symptom::name);
  return found != all.end() ? **found : unknown;
}

std::string_view rule_of(const Violation& violation) {
  const std::string_view own = symptom_of(violation).rule;
  return own.empty() ? oracle_of(violation).rule : own;
}

}  // namespace atenfuzz
