// The values in generated tensors, and generated Python numbers.
#pragma once

#include <cstdint>

#include "harness/case/tensor.hpp"
#include "harness/generate/dice.hpp"

namespace atenfuzz {

enum class Elements : std::uint8_t {
  Fractions,  // of either sign, and rarely equal
  Whole,      // small, so that there are ties and zeros
  Unit,       // between 0 and 1, which is in the domain of most functions; integers from 1 up
  Special,    // with NaNs, infinities, signed zeros and the ends of the dtype's range
};

void fill_elements(Tensor& tensor, Elements elements, Dice& dice);

/// A Python number of the kind that goes with `dtype`.
Value draw_number(DType dtype, Elements elements, Dice& dice);

}  // namespace atenfuzz
