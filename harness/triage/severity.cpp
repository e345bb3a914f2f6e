#include "harness/triage/severity.hpp"

namespace atenfuzz {

std::string validity_of(const Json& finding) {
  if (finding.contains("validity")) return finding["validity"];
  if (finding["oracle"] != "reference" || finding["kind"] != "mismatch") return "unknown";
  return finding["symptom"] == "accepts-invalid" ? "invalid" : "valid";
}

std::string wrong_side_of(const Json& finding) {
  return finding.value("wrong", finding["oracle"] == "against" ? "unknown" : "target");
}

Severity severity_of(const Json& finding) {
  const std::string validity = validity_of(finding);
  const auto by_validity = [&](Severity if_valid, Severity if_unknown, Severity if_invalid) {
    return validity == "valid" ? if_valid : validity == "invalid" ? if_invalid : if_unknown;
  };
  const std::string kind = finding["kind"];
  const std::string symptom = finding["symptom"];
  if (is_one_of(symptom, {"accepts-invalid", "missing-check"})) {
    // If the call is valid, the fault is in what it was compared with, which rejects it.
    return by_validity(Severity::ErrorOnValid, Severity::MissingCheck, Severity::MissingCheck);
  }
  if (kind == "assert" ||
      is_one_of(symptom, {"rejects-valid", "backward-fails", "resize-warning"})) {
    return by_validity(Severity::ErrorOnValid, Severity::Error, Severity::MissingCheck);
  }
  if (kind == "mismatch" || symptom == "writes-read-only") {
    return by_validity(Severity::WrongResult, Severity::WrongResult, Severity::MissingCheck);
  }
  return by_validity(Severity::CrashOnValid, Severity::Crash, Severity::CrashOnInvalid);
}

}  // namespace atenfuzz
