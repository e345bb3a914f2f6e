#include "reference_impl/core/refusal.hpp"

#include <algorithm>

#include "reference_impl/core/limits.hpp"

namespace atenfuzz::reference {

void admit(DType dtype) {
  if (!is_computed(dtype)) decline("the reference does not compute with this dtype");
}

void admit(Sizes shape) {
  if (shape.size() > kMaxRank) decline("a tensor has too many dimensions");
  std::int64_t volume = 1;
  for (const std::int64_t size : shape) {
    volume *= std::clamp<std::int64_t>(size, 1, kMaxVolume + 1);
    if (volume > kMaxVolume) decline("a shape is too large");
  }
}

}  // namespace atenfuzz::reference
