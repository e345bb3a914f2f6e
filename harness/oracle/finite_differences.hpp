// Measures slopes by finite differences.
#pragma once

#include <numbers>
#include <optional>
#include <span>
#include <vector>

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

inline constexpr double kStep = 1e-6;
inline constexpr double kSameSlope = 1e-3;

/// A coordinate, and how far to move it in one step.
struct Move : Coordinate {
  double size = 1;
};

/// Every coordinate, each by its own amount, so that no two errors cancel and no ties remain.
std::vector<Move> every_coordinate(Case test_case, double pattern = std::numbers::phi);

Case moved(Case test_case, std::span<const Move> moves, double steps);

/// `tolerance` is a share of the greater magnitude, or of 0.1.
bool slopes_agree(double a, double b, double tolerance);

/// The slope along the moves that the observed gradients give.
double slope_of_gradient(const Observation& observed, std::span<const Move> moves);

/// The function that was differentiated, around one case.
class Objective {
 public:
  Objective(Trial& trial, Case test_case, const Observation& observed);

  double central_slope(std::span<const Move> moves, double step) const;
  /// The slope on the side that the sign of `side` names, if it is the same at two scales.
  std::optional<double> one_sided_slope(std::span<const Move> moves, double side) const;
  /// The slope, if it is the same on both sides and at two scales.
  std::optional<double> smooth_slope(std::span<const Move> moves) const;
  /// The second derivative on one side.
  double curvature(std::span<const Move> moves, double side) const;

 private:
  double value_of(const Observation& observed) const;
  double value_at(std::span<const Move> moves, double steps) const;

  Trial& trial_;
  Case case_;
  List returned_;
  double value_;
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

}  // namespace atenfuzz
