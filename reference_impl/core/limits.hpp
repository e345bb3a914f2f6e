// The largest calls that the reference answers. It declines the rest.
#pragma once

#include <cstdint>

namespace atenfuzz::reference {

inline constexpr int kMaxRank = 8;

/// Elements in one output.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 21;

/// Input elements read for one output.
inline constexpr std::int64_t kMaxWork = std::int64_t{1} << 26;

/// The product of a shape's sizes other than zero. Below it, no arithmetic on sizes overflows.
inline constexpr std::int64_t kMaxVolume = std::int64_t{1} << 30;

}  // namespace atenfuzz::reference
