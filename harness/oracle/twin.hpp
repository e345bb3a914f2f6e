// Compares a case's outcome with that of its twin: a call that must give the same.
#pragma once

#include <string>

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

struct Twin {
  std::string_view rule;         // "the result does not depend on strides"
  std::string_view description;  // "with contiguous tensors"
  std::vector<Case> calls;       // whose outputs, one after another, make the outcome
  Outcome outcome;
};

/// Reports the first difference that no exemption or rounding explains.
void compare_with_twin(Trial& trial, const Twin& twin);

}  // namespace atenfuzz
