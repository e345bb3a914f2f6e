// Makes a case's `out=` arguments.
#pragma once

#include "harness/generate/draft.hpp"

namespace atenfuzz {

/// They take the dtypes of what the functional form returns, if there is one, and either its shapes
/// or no elements, to be resized.
void set_destinations(Call& call, const Schema* functional, Draft& draft);

}  // namespace atenfuzz
