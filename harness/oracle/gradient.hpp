// Judges the values of a gradient, for the `backward` oracle.
#pragma once

#include "harness/oracle/symptom.hpp"
#include "harness/oracle/trial.hpp"

namespace atenfuzz {

extern const Symptom kWrongGradient;

/// Whether the gradient of every call must be its derivative. If not, it tells the trial why. None
/// may give a floating result that is cut off from the graph, as `detach` does, for a later one.
bool must_be_derivative(Trial& trial, const Case& test_case, const Observation& observed);

/// In double precision it must agree with finite differences, and in any other with double's.
/// `observed` has the case's backward.
void check_gradient(Trial& trial, const Case& test_case, const Observation& observed);

}  // namespace atenfuzz
