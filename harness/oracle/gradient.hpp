// Judges the values of a gradient, for the `backward` oracle.
#pragma once

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

/// In double precision it must agree with finite differences, and in any other with double's.
/// `observed` has the case's backward.
void check_gradient(Trial& trial, const Case& test_case, const Observation& observed);

}  // namespace atenfuzz
