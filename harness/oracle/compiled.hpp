// The `against` oracle for a target that compiles: a whole program does as it does in eager mode.
#pragma once

#include "harness/oracle/examiner.hpp"

namespace atenfuzz {

extern const Symptom kMutation, kAliasing;

/// It calls the target at most once, with the case itself. With no `compares`, only a crash counts.
Verdict examine_compiled(const Case& test_case, const OracleContext& context, const Caller& caller,
                         Scope scope, bool compares);

}  // namespace atenfuzz
