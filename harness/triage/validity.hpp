// Whether a fault's call is one that a user may make, which decides how much the fault matters.
#pragma once

#include <string>

#include "harness/case/release.hpp"
#include "harness/oracle/violation.hpp"

namespace atenfuzz {

/// What the reference says of the call: `valid`, `invalid` or `unknown`.
std::string judge_validity(const Violation& fault, Release release);

}  // namespace atenfuzz
