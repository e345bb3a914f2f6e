// Checks a gradient against finite differences, where the function is smooth.
#pragma once

#include <optional>

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

struct WrongGradient {
  std::size_t input;  // among the tensors that require a gradient
  std::int64_t element;
  double computed;
  double measured;
};

/// `outcome` is that of the case with its backward. Only real parts are varied. Nothing is found
/// unless the call is in double precision, or has no output elements and so a gradient of zero.
std::optional<WrongGradient> find_wrong_gradient(Trial& trial, const Case& test_case,
                                                 const Observation& outcome);

}  // namespace atenfuzz
