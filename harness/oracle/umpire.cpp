#include "harness/oracle/umpire.hpp"

#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

Verdict verdict_of_reference(const Trial& trial, const Outcome& outcome) {
  const OracleKind reference{"reference", reference_oracle};
  Verdict verdict = Examiner(trial.schema(), trial.bench, {&reference, 1})
                        .examine(trial.test_case, [&](const auto&...) { return outcome; });
  if (!trial.bench.compares_values()) {
    std::erase_if(verdict.faults, [](const Fault& fault) { return fault.symptom == "value"; });
  }
  return verdict;
}

}  // namespace

Umpire::Umpire(const Trial& trial, const Outcome& second)
    : own_(verdict_of_reference(trial, trial.outcome())),
      second_(verdict_of_reference(trial, second)) {}

bool Umpire::finds_both_right() const {
  return own_.compared && second_.compared && own_.faults.empty() && second_.faults.empty();
}

std::string_view Umpire::wrong_side() const {
  if (own_.faults.empty()) return second_.faults.empty() ? "unknown" : "against";
  return second_.faults.empty() ? "target" : "both";
}

const Fault* Umpire::one_sided_value() const {
  if (!own_.compared || !second_.compared || own_.faults.empty() == second_.faults.empty()) {
    return nullptr;
  }
  const Fault& fault = (own_.faults.empty() ? second_ : own_).faults.front();
  return fault.symptom == "value" ? &fault : nullptr;
}

}  // namespace atenfuzz
