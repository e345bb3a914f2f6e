// The `_foreach_` form of an operator: one call of it for each position in the lists.
#pragma once

#include "reference_impl/dispatch/binding.hpp"

namespace atenfuzz::reference {

/// `slots` holds the bound arguments as they were passed, lists and all.
Outputs evaluate_foreach(const Binding& binding, const Arguments& slots, Release release);

}  // namespace atenfuzz::reference
