// Where a gradient need not be the derivative of what a call computes.
#pragma once

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

/// Whether the gradient of the last call must be its derivative. If not, it tells the trial why.
bool last_must_be_derivative(Trial& trial, const Case& test_case, const Observation& observed);

/// The same, of every call. It is also false if an earlier call gives a floating result that is cut
/// off from the graph, as `detach` does.
bool must_be_derivative(Trial& trial, const Case& test_case, const Observation& observed);

}  // namespace atenfuzz
