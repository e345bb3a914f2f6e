// Makes the arguments of a backward operator by running its forward one.
#pragma once

#include "harness/generate/draft.hpp"

namespace atenfuzz {

/// The overload whose gradient this one computes, or null.
const Schema* forward_of(const Schema& backward, const Catalog& catalog);

/// Sets the draft's arguments from those of a forward call and from its outputs. If the target
/// rejects that call, it sets the arguments that the two share.
void feed_from_forward(Draft& backward, const Call& forward);

}  // namespace atenfuzz
