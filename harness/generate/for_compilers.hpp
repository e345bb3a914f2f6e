// Programs for a target that compiles them. That costs as much as ten thousand eager calls, so each
// is one that eager accepts, and has much of what compilers get wrong: producers that are fused or
// folded into a call, writes that reach an input, several results, and a backward.
#pragma once

#include <optional>

#include "harness/generate/mutator.hpp"
#include "harness/generate/overload_stats.hpp"

namespace atenfuzz {

/// A program with a call of the mutator's overload, or a change of `parent`. Nothing if eager has
/// accepted none of a few.
std::optional<Case> program_to_compile(const Mutator& mutator, const std::optional<Case>& parent,
                                       bool is_differentiated, DTypeRecord& dtypes, Rng& rng);

}  // namespace atenfuzz
