// Makes a small call of a large one, such as a real model's.
#pragma once

#include "harness/case/case.hpp"
#include "harness/generate/rng.hpp"

namespace atenfuzz {

/// Sizes that were equal stay so, in the tensors and among the integer arguments, and indices stay
/// in range. Other relations may break, so the result is only likely to be valid.
Call scaled_down(const Call& call, std::int64_t max_elements, Rng& rng);

}  // namespace atenfuzz
