// How much a finding matters to someone who calls the operator.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

/// Worst first. Of a plain `Crash` or `Error`, the reference cannot say whether the call is valid.
enum class Severity : std::uint8_t {
  WrongResult,
  CrashOnValid,
  ErrorOnValid,
  Crash,
  Error,
  CrashOnInvalid,
  MissingCheck,
};

struct SeverityInfo {
  std::string_view name;  // in reports
  std::string_view description;
};

inline constexpr std::array<SeverityInfo, 7> kSeverities = {{
    {"wrong-result", "A wrong result, with no error"},
    {"crash-on-valid", "A crash, a memory fault or a hang on a valid call"},
    {"error-on-valid", "An error or a warning on a valid call"},
    {"crash", "A crash, a memory fault or a hang on a call that may be invalid"},
    {"error", "An internal error on a call that may be invalid"},
    {"crash-on-invalid", "A missing check: an invalid call crashes, harms memory or hangs"},
    {"missing-check", "A missing check: an invalid call returns, or trips an assert"},
}};

inline const SeverityInfo& info(Severity severity) {
  return kSeverities.at(static_cast<std::size_t>(severity));
}

Severity severity_of(const Finding& finding);

}  // namespace atenfuzz
