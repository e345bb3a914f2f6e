// Does once, in the parent, the start-up work that each forked worker would otherwise repeat.
#pragma once

#include "harness/execute/target.hpp"

namespace atenfuzz {

/// Only for a single-threaded target on the CPU, which starts nothing that a fork would lose.
void warm_up_libraries(Target& target);

}  // namespace atenfuzz
