// For the `view` oracle: a write reaches each tensor that shares its elements, and no other.
#pragma once

#include <span>

#include "harness/oracle/symptom.hpp"
#include "harness/oracle/trial.hpp"

namespace atenfuzz {

extern const Symptom kLostWrite, kStrayWrite;

/// A tensor that a call has written.
struct WrittenTensor {
  const Tensor& tensor;        // with the values that the call left
  const Placement& placement;  // before the call
};

/// Checks each tensor that the program had before its last call, which wrote `destinations`.
void check_writes(Trial& trial, std::span<const WrittenTensor> destinations);

}  // namespace atenfuzz
