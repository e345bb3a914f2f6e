// For recipes that use one size for several dims of a tensor.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "harness/generate/draft.hpp"

namespace atenfuzz {

/// `side`, or less if it is wide: then a batch of cubes of that rank has about the theme's volume.
inline std::int64_t cube_side(const Draft& draft, std::int64_t side, std::int64_t rank,
                              Sizes batch = {}) {
  if (draft.theme.extent != Extent::Wide) return side;
  const std::int64_t room = std::max<std::int64_t>(draft.theme.volume / reference::numel(batch), 1);
  return std::min(side, static_cast<std::int64_t>(std::pow(room, 1.0 / rank)));
}

}  // namespace atenfuzz
