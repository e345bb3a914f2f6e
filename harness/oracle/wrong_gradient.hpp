// Finds an element of a gradient that finite differences contradict.
#pragma once

#include <optional>

#include "harness/oracle/finite_differences.hpp"

namespace atenfuzz {

struct WrongGradient {
  enum class Extent : std::uint8_t { Nearby, AtThisPoint, AtAKink, AtInfinity, AtAnExtreme };

  Coordinate coordinate;
  double computed;
  double expected;
  double allowance = 0;  // by which a right gradient may differ from that, at a kink
  Extent extent = Extent::Nearby;
};

/// `observed` has the case's backward.
std::optional<WrongGradient> find_wrong_gradient(Trial& trial, const Case& test_case,
                                                 const Observation& observed);

}  // namespace atenfuzz
