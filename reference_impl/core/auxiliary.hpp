// An output of which nothing is promised, not even its dtype and shape.
#pragma once

#include "reference_impl/core/answer.hpp"
#include "reference_impl/core/limits.hpp"

namespace atenfuzz::reference {

/// Its shape is one that no `out=` tensor will have, since any of them may need resizing.
inline ExpectedTensor auxiliary_output(DType usual_dtype) {
  return {usual_dtype,
          Shape(kMaxRank, 1),
          {{{}, 0, Expectation::Kind::Unspecified, Exemption::AuxiliaryOutput}}};
}

inline bool is_auxiliary(const ExpectedTensor& output) {
  return output.elements.size() == 1 && output.elements[0].exemption == Exemption::AuxiliaryOutput;
}

}  // namespace atenfuzz::reference
