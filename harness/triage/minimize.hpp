// Shrinks a case for as long as a predicate holds. It knows nothing of faults.
#pragma once

#include <functional>

#include "harness/case/case.hpp"
#include "harness/case/observation.hpp"

namespace atenfuzz {

/// Runs a case, and gives nothing if that cannot be done.
using Observe = std::function<std::optional<Observation>(const Case&)>;

/// A `Brief` one takes a few large steps, for a predicate that is slow. It still drops what is
/// unusual, but leaves sizes and numbers that could be smaller.
enum class Minimization : std::uint8_t { Thorough, Brief };

/// Besides smaller, it makes the case more ordinary: contiguous, float32, with elements and a
/// dimension. So whatever is still unusual in the result is something that the predicate needs.
///
/// A program loses the calls that it does not need. With `observe`, their results may become
/// inputs.
Case minimize(Case test_case, const std::function<bool(const Case&)>& still_holds,
              const Observe& observe = {}, Minimization how = Minimization::Thorough);

}  // namespace atenfuzz
