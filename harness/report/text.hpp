// Findings and summaries as text for a terminal. What came from a file or from LibTorch is made
// printable.
#pragma once

#include <string>

#include "harness/support/json.hpp"

namespace atenfuzz {

/// A stored case as one line that reads like a call.
std::string describe_call(const Json& stored_case);

/// What was called, what was expected and what happened.
std::string explain_finding(const Json& finding);

/// The new causes, worst first, and then the totals.
std::string describe_summary(const Json& summary);

}  // namespace atenfuzz
