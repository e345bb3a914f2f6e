// A finding as text for a terminal. What came from a file or from LibTorch is made inert.
#pragma once

#include <string>

#include "harness/support/json.hpp"

namespace atenfuzz {

/// A stored case as one line that reads like a call.
std::string describe_call(const Json& stored_case);

/// What was called, what was expected and why, what happened, and which side is wrong. `needs` is
/// what the fault needs, if anything is to be said of that.
std::string explain_finding(const Json& finding, std::string_view needs = {});

}  // namespace atenfuzz
