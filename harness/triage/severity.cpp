#include "harness/triage/severity.hpp"

#include "harness/oracle/oracle.hpp"

namespace atenfuzz {

Severity severity_of(const Finding& finding) {
  // For each harm: if the call's validity is unknown, if it is valid, and if it is invalid. Where a
  // valid call lacks a check, the fault is in what it was compared with, which rejects it.
  constexpr std::array<std::array<Severity, 3>, 4> kByHarm = {{
      {Severity::WrongResult, Severity::WrongResult, Severity::MissingCheck},
      {Severity::Crash, Severity::CrashOnValid, Severity::CrashOnInvalid},
      {Severity::Error, Severity::ErrorOnValid, Severity::MissingCheck},
      {Severity::MissingCheck, Severity::ErrorOnValid, Severity::MissingCheck},
  }};
  return kByHarm.at(static_cast<std::size_t>(symptom_of(finding).harm))
      .at(static_cast<std::size_t>(finding.validity));
}

}  // namespace atenfuzz
