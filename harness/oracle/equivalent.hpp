// Compares a call with an equivalent one: a call that must give the same.
#pragma once

#include <string>

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

struct Equivalent {
  std::string_view rule;         // "the result does not depend on strides"
  std::string_view description;  // "with contiguous tensors"
  std::vector<Case> calls;       // whose outputs, one after another, make the outcome
  Observation observed;
  /// Each may be free to accept or reject a call, but the two are asked to choose alike.
  bool is_other_implementation = false;
  /// Whether it is another kernel, which may choose otherwise where no value is specified.
  bool is_other_kernel = is_other_implementation;
  /// Whether it is the same overload, which must accept or reject an undocumented call alike.
  bool is_same_overload = false;
};

/// Whether the outcomes are not plainly the same, nor one of them beside the point.
bool may_differ(Trial& trial, const Equivalent& equivalent);

/// The first difference that no exemption or rounding explains.
std::optional<Violation> difference_from_equivalent(Trial& trial, const Equivalent& equivalent);

/// Reports it.
void compare_with_equivalent(Trial& trial, const Equivalent& equivalent);

}  // namespace atenfuzz
