// An output of which nothing is promised, not even its dtype and shape.
#pragma once

#include "reference_impl/core/answer.hpp"

namespace atenfuzz::reference {

/// `usual_dtype` is the one that an `out=` tensor for it is sure to be accepted with.
inline ExpectedTensor auxiliary_output(DType usual_dtype) {
  return {.dtype = usual_dtype,
          .elements = {{{}, 0, Expectation::Kind::Unspecified, Exemption::AuxiliaryOutput}},
          .is_auxiliary = true};
}

}  // namespace atenfuzz::reference
