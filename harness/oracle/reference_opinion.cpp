#include "harness/oracle/reference_opinion.hpp"

#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

Verdict verdict_of_reference(const Trial& trial, const Observation& outcome) {
  const OracleKind reference{"reference", reference_oracle};
  Verdict verdict = OracleSet(trial.schema(), trial.context, {&reference, 1})
                        .examine(trial.test_case, [&](const auto&...) { return outcome; });
  if (!trial.context.compares_values()) {
    std::erase_if(verdict.faults, [](const Violation& fault) { return fault.symptom == "value"; });
  }
  return verdict;
}

}  // namespace

ReferenceOpinion::ReferenceOpinion(const Trial& trial, const Observation& second)
    : own_(verdict_of_reference(trial, trial.outcome())),
      second_(verdict_of_reference(trial, second)) {}

bool ReferenceOpinion::finds_both_right() const {
  return own_.compared && second_.compared && own_.faults.empty() && second_.faults.empty();
}

std::string_view ReferenceOpinion::wrong_side() const {
  if (own_.faults.empty()) return second_.faults.empty() ? "unknown" : "against";
  return second_.faults.empty() ? "target" : "both";
}

const Violation* ReferenceOpinion::one_sided_value() const {
  if (!own_.compared || !second_.compared || own_.faults.empty() == second_.faults.empty()) {
    return nullptr;
  }
  const Violation& fault = (own_.faults.empty() ? second_ : own_).faults.front();
  return fault.symptom == "value" ? &fault : nullptr;
}

}  // namespace atenfuzz
