// The oracles of a user's function. They need a context with a `FunctionContract`.
#pragma once

#include <vector>

#include "harness/oracle/oracle.hpp"

namespace atenfuzz {

/// In the order in which they are asked.
std::vector<const Oracle*> function_oracles();

}  // namespace atenfuzz
