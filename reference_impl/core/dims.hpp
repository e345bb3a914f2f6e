// Reads `dim` arguments, which may count from the end.
#pragma once

#include <bitset>
#include <cstdint>

#include "reference_impl/core/limits.hpp"
#include "reference_impl/core/shape.hpp"

namespace atenfuzz::reference {

using DimSet = std::bitset<kMaxRank>;

/// The dimension that `dim` names; the call is rejected if there is none. As in
/// c10::maybe_wrap_dim, a zero-dim tensor counts as having one dimension.
int wrap_dim(std::int64_t dim, int rank);

/// The same for a list, in which no dimension may appear twice.
DimSet wrap_dims(Sizes dims, int rank);

/// The shape, or `[1]` for a zero-dim tensor: what the result of `wrap_dim` indexes.
Sizes at_least_1d(Sizes shape);

}  // namespace atenfuzz::reference
