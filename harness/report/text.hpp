// A finding as text for a terminal. What came from a file or from LibTorch is made inert.
#pragma once

#include <string>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

/// "libtorch 2.1.0 on cpu", or "exec:python peer.py", whose release is not PyTorch's.
std::string describe_target(const TargetRecord& target);

/// What the run of a summary tested, and what that was held against.
std::string describe_subject(const Json& summary);

/// The conditions of a known-findings entry, on one line.
std::string describe_entry(const Json& entry);

/// A stored case as it would be called. The separator stands between the steps of a program.
std::string describe_call(const StoredCase& stored, std::string_view separator = "; ");

/// What was called, what was expected and why, what happened, and which side is wrong. `needs` is
/// what the fault needs, if anything is to be said of that.
std::string explain_finding(const Finding& finding, std::string_view needs = {});

/// `new`, `known`, `inherited` or `unconfirmed`.
std::string_view status_of_finding(const Finding& finding);

}  // namespace atenfuzz
