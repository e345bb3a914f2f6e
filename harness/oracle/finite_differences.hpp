// Measures slopes by finite differences, and holds a gradient to them.
#pragma once

#include <optional>

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

/// A real number among a case's inputs.
struct Coordinate {
  std::size_t input;  // among the tensors that require a gradient
  std::int64_t element;
  bool is_imaginary = false;
  /// Of a Hermitian matrix, the element across the diagonal, which moves with this one.
  std::optional<std::int64_t> mirror;
};

struct WrongGradient {
  enum class Extent : std::uint8_t { Nearby, AtThisPoint, AtAKink, AtInfinity, AtAnExtreme };

  Coordinate coordinate;
  double computed;
  double expected;
  double latitude = 0;  // by which a right gradient may differ from that, at a kink
  Extent extent = Extent::Nearby;
};

/// A step that is added to a great number is lost, even if only an intermediate is that great. And
/// a step passes over whatever a tiny number does, as the period of `fmod`.
bool can_resolve_a_step(Case test_case);

/// It takes double precision, or else no output elements and so a gradient of zero. Here and below,
/// `observed` has the case's backward.
bool can_be_measured(const Case& test_case, const Observation& observed);

/// The same case with each tensor that requires a gradient moved a little, so that no ties remain.
Case nearby(const Case& test_case);

/// The slope along one coordinate, if the function is smooth there.
std::optional<double> measure_slope(Trial& trial, const Case& test_case,
                                    const Observation& observed, const Coordinate& coordinate);

std::optional<WrongGradient> find_wrong_gradient(Trial& trial, const Case& test_case,
                                                 const Observation& observed);

}  // namespace atenfuzz
