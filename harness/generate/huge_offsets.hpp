// Cases whose few elements lie at offsets past 2^31, where a kernel's 32-bit index overflows.
#pragma once

#include <cstdint>

#include "harness/case/case.hpp"
#include "harness/generate/rng.hpp"

namespace atenfuzz {

/// Gives one tensor a huge stride or offset. Successive turns take each tensor. False if the
/// case has none that suits.
bool give_huge_offsets(Call& call, std::uint64_t turn, Rng& rng);

/// How many of an overload's first `cases` have them. Each costs about as much as thirty others.
std::uint64_t huge_cases_among(std::uint64_t cases);

}  // namespace atenfuzz
