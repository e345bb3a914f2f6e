// Draws an argument from what its name and type mean across operators.
#pragma once

#include "harness/generate/draft.hpp"

namespace atenfuzz {

/// A value that is likely to fit the arguments that the draft has so far.
Value draw_argument(Draft& draft, const Parameter& parameter);

}  // namespace atenfuzz
