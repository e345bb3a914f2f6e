// Where PyTorch's documentation leaves an operator free, for the operators that have no reference
// to say so. The exemptions themselves are in reference_impl/core/exemption.cpp.
#pragma once

#include <optional>

#include "harness/case/observation.hpp"
#include "reference_impl/core/exemption.hpp"

namespace atenfuzz {

std::optional<reference::Exemption> why_crash_is_allowed(const Call& call);

bool updates_running_statistics(const Damage& damage);

/// How many of the last outputs are scratch space that only the backward operator reads.
std::size_t workspace_outputs(const Schema& schema);

/// Whether an output is part of the LU factors that a solver saves for its backward. They are
/// those of the matrix or of its transpose, whichever needs no copy.
bool holds_saved_factors(const Schema& schema, std::size_t output);

/// Why two right implementations may give an output of this dtype different values.
std::optional<reference::Exemption> why_values_may_differ(const Call& call, DType output);

}  // namespace atenfuzz
