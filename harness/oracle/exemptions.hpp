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

/// A dropout of 0, or outside training, draws nothing.
bool draws_random_values(const Call& call);

/// Whether several values are written to one place, and only one of them stays.
bool has_competing_writes(const Call& call);

/// Why even one implementation may give an output of this dtype different values.
std::optional<reference::Exemption> why_values_may_vary(const Call& call, DType output);

/// Whether what it leaves open may change between two calls of one implementation. If not, any
/// answer will do, as long as it is the same one.
bool lets_values_vary(reference::Exemption exemption, const Schema& schema);

/// Whether a sum of products of the call's numbers can leave the range of the dtype.
bool may_overflow(const Call& call, DType dtype);

/// Whether a step or a size, times the strides of one layout and not of another, leaves int64.
bool may_overflow_an_index(const Call& call);

/// Why two formulas that are equal by algebra may differ in whether a result is finite.
std::optional<reference::Exemption> why_formulas_may_differ(const Call& call, DType output);

}  // namespace atenfuzz
