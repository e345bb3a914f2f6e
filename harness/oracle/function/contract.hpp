// What a user's function is held to under `atenfuzz.check`.
#pragma once

#include "harness/generate/example/domain.hpp"
#include "harness/oracle/tolerance.hpp"

namespace atenfuzz {

struct FunctionContract {
  const Domain* domain = nullptr;
  /// Without one, the function on contiguous copies of its inputs stands in for it.
  bool has_reference = true;
  bool has_fake = false;
  bool is_random = false;  // the reference is, so values are not compared
  /// Those of its functions that may give the index of any of equal elements.
  std::vector<std::string> tie_breakers;
  bool writes_by_index = false;  // so where an index is repeated, its gradient is open
  bool may_change_grad_output = false;
  bool takes_strided_gradient = true;
  Closeness closeness;  // if it is wider than the default
};

}  // namespace atenfuzz
