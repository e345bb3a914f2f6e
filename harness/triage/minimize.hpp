// Shrinks a case for as long as a predicate holds. It knows nothing of faults.
#pragma once

#include <functional>

#include "harness/case/case.hpp"

namespace atenfuzz {

/// Besides smaller, it makes the case more ordinary: contiguous, float32, with elements and a
/// dimension. So whatever is still unusual in the result is something that the predicate needs.
Case minimize(Case test_case, const std::function<bool(const Case&)>& still_holds);

}  // namespace atenfuzz
