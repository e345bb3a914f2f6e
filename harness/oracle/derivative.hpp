// Holds a derivative to float64 differences of the one below it, for the `forward-ad` and
// `double-backward` oracles.
#pragma once

#include "harness/oracle/oracle.hpp"

namespace atenfuzz {

extern const Symptom kDerivativeFails, kWrongDerivative;

/// It stops at the first of the orders that has a fault.
void check_derivatives(Trial& trial, Transform::Kind kind, std::initializer_list<int> orders);

/// Whether an overload's results can have such derivatives.
bool may_have_derivatives(const Schema& schema);

}  // namespace atenfuzz
