// The values in generated tensors, and generated Python numbers.
#pragma once

#include <cstdint>

#include "harness/case/tensor.hpp"
#include "harness/generate/rng.hpp"

namespace atenfuzz {

enum class Elements : std::uint8_t {
  Fractions,  // of either sign, and rarely equal
  Whole,      // small, so that there are ties and zeros
  Unit,       // between 0 and 1, which is in the domain of most functions; integers from 1 up
  Special,    // with NaNs, infinities, signed zeros and the ends of the dtype's range
  NonFinite,  // fractions among NaNs, infinities and zeros. Integers are special.
};

void fill_elements(Tensor& tensor, Elements elements, Rng& rng);

/// The dtype of that kind with the most bits. A zero-dim operand of it must not widen a result.
DType widest_like(DType dtype);

/// A Python number of the kind that goes with `dtype`.
Value draw_number(DType dtype, Elements elements, Rng& rng);

}  // namespace atenfuzz
