// What makes a campaign keep a case, and spend more time on its overload.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace atenfuzz {

enum class Guidance : std::uint8_t {
  Blocks,
  Outcomes,  // a new message, or a new kind of input that is accepted
  None,
};

inline constexpr std::array<std::string_view, 3> kGuidanceNames = {"blocks", "outcomes", "none"};

}  // namespace atenfuzz
