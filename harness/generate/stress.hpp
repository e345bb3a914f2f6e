// Stress cases: fresh calls with the inputs on which a kernel goes wrong in silence.
#pragma once

#include <cstdint>

#include "harness/generate/call_builder.hpp"
#include "harness/generate/overload_stats.hpp"

namespace atenfuzz {

/// An overload's `number`th. The kinds take turns, the most telling first, and each goes through
/// its dtypes and through the operands.
Call stress_call(std::uint64_t number, const CallBuilder& builder, OverloadStats& stats, Rng& rng);

/// How many of an overload's first `cases` they are.
std::uint64_t stress_cases_among(std::uint64_t cases);

/// An edit: the twist of any kind, for a call that is already made.
bool any_twist(Call& call, Draft& draft);

}  // namespace atenfuzz
