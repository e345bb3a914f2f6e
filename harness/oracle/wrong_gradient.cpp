#include "harness/oracle/wrong_gradient.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/oracle/numbers.hpp"

namespace atenfuzz {
namespace {

constexpr double kRightGradient = 2e-2;
constexpr std::size_t kMostCoordinates = 128;

/// Whether it is a number at which a function may have its kink, and not just one next to that.
bool is_likely_kink(const Call& call, double value) {
  bool is_argument = false;
  for_each<double>(call, [&](double scalar) {
    is_argument = is_argument || std::fabs(scalar) == std::fabs(value);
  });
  return is_argument || std::fmod(value, 0x1p-10) == 0;
}

/// Of one call: what lies within a step of the point cannot be told from the point itself.
bool can_resolve_the_point(const Case& test_case) {
  return Magnitudes(test_case.last()).least > 5 * kStep;
}

/// "Autograd mechanics" gives a convex or a concave function the gradient of least norm at a kink.
/// Any other has one between its two slopes.
std::optional<WrongGradient> judge_kink(Trial& trial, const Case& test_case,
                                        const Objective& objective, const Coordinate& coordinate,
                                        double computed) {
  const std::array alone = {Move{coordinate}};
  const auto left = objective.one_sided_slope(alone, -1);
  const auto right = objective.one_sided_slope(alone, 1);
  if (!left || !right || slopes_agree(*left, *right, kRightGradient)) return std::nullopt;
  const auto [low, high] = std::minmax(*left, *right);
  WrongGradient wrong{coordinate, computed, (low + high) / 2, (high - low) / 2,
                      WrongGradient::Extent::AtAKink};
  if (!slopes_agree(computed, std::clamp(computed, low, high), kRightGradient)) return wrong;

  const double least = std::clamp(0.0, low, high);
  const auto tensors = tensors_in(test_case);
  if (tensors.size() > 1 || is_complex(tensors.front()->dtype) ||
      slopes_agree(computed, least, kRightGradient))
    return std::nullopt;
  const double value = tensors.front()->at(coordinate.element).real;
  if (!is_likely_kink(test_case.last(), value)) return std::nullopt;
  const double spacing = std::max(std::fabs(value) * epsilon(DType::Float64), 1e-30);
  for (const auto& [side, slope] : {std::pair(-1, *left), {1, *right}}) {
    const Observation beside =
        trial.run(moved(test_case, alone, side * spacing), {.backward = true});
    const bool bends_as_the_kink =
        objective.curvature(alone, side) * (*right - *left) > -kSameSlope;
    if (!bends_as_the_kink || !can_be_measured(test_case, beside) ||
        !slopes_agree(slope_of_gradient(beside, alone), slope, kRightGradient)) {
      return std::nullopt;
    }
  }
  wrong.expected = least;
  wrong.allowance = 0;
  return wrong;
}

/// "Autograd mechanics" defines a gradient by continuity wherever the function is defined. So with
/// one infinite input, it is no NaN if it settles as that input grows.
std::optional<WrongGradient> judge_at_infinity(Trial& trial, const Case& test_case,
                                               const Observation& observed) {
  if (test_case.is_program() || !any_tensor(observed.backward->gradients, holds_nan) ||
      any_tensor(observed.outputs, holds_nan) || any_number(test_case.last(), is_nan)) {
    return std::nullopt;
  }
  const auto at = [&](double size) -> std::optional<Observation> {
    Case finite = test_case;
    int infinities = 0;
    for_each_tensor(finite, [&](Tensor& tensor) {
      for (std::int64_t i = 0; is_floating(tensor.dtype) && i < tensor.numel(); ++i) {
        if (!std::isinf(tensor.at(i).real)) continue;
        tensor.set(i, {.real = std::copysign(size, tensor.at(i).real)});
        ++infinities;
      }
    });
    if (infinities != 1 || has_non_finite(finite.last())) return std::nullopt;
    Observation seen = trial.run(finite, {.backward = true});
    return can_be_measured(finite, seen) ? std::optional(std::move(seen)) : std::nullopt;
  };
  const auto far = at(1e6);
  const auto further = far ? at(1e9) : std::nullopt;
  for (std::size_t input = 0; further && input < observed.backward->gradients.size(); ++input) {
    const auto* gradient = observed.backward->gradients[input].get_if<Tensor>();
    for (std::int64_t i = 0; gradient != nullptr && i < gradient->numel(); ++i) {
      const std::array alone = {Move{{input, i}}};
      const double limit = slope_of_gradient(*further, alone);
      // A limit of zero is commonly lost as zero times infinity, which no one takes for a fault.
      if (std::isnan(gradient->at(i).real) && !slopes_agree(limit, 0, kRightGradient) &&
          slopes_agree(slope_of_gradient(*far, alone), limit, kSameSlope)) {
        return WrongGradient{alone.front(), NAN, limit, 0, WrongGradient::Extent::AtInfinity};
      }
    }
  }
  return std::nullopt;
}

/// Of an elementwise function at a huge or tiny number, where a fixed step tells nothing. A step in
/// proportion may pass over the stairs of `floor`, so all it can show is that the slope is finite.
std::optional<WrongGradient> judge_at_extreme(Trial& trial, const Case& test_case,
                                              const Observation& observed) {
  const auto* output = observed.outputs.front().get_if<Tensor>();
  if (test_case.is_program() || !test_case.schema().is_elementwise() || output == nullptr ||
      has_non_finite(test_case.last()) || !can_be_measured(test_case, observed) ||
      can_resolve_a_step(test_case))
    return std::nullopt;
  Case plain = test_case;
  for_each_tensor(plain, [](Tensor& tensor) { tensor.conj = tensor.neg = false; });
  const auto inputs = differentiated_inputs(plain);
  int tries = 4;
  for (const Coordinate& coordinate : every_coordinate(plain)) {
    const std::array alone = {Move{coordinate}};
    const Tensor& input = *inputs[coordinate.input];
    const std::int64_t at = coordinate.element;
    const double computed = slope_of_gradient(observed, alone);
    if (std::isfinite(computed) || input.shape != output->shape) continue;
    if (--tries < 0) break;
    const auto slope_over = [&](double share) -> double {
      const double step = share * magnitude(input.dtype, input.at(at));
      const Observation there = trial.run(moved(plain, alone, step));
      if (!there.accepted()) return NAN;
      const double rise = there.outputs.front().as<Tensor>().at(at).real - output->at(at).real;
      const bool is_resolved = std::fabs(rise) > 1e-10 * magnitude(output->dtype, output->at(at));
      return is_resolved && std::isnormal(rise) ? output_weight(at) * rise / step : NAN;
    };
    const double slope = slope_over(kStep);
    const auto agrees = [&](double share) {
      return std::fabs((slope_over(share) / slope) - 1) < kSameSlope;
    };
    if (std::isfinite(16 * slope) && agrees(-kStep) && agrees(10 * kStep))
      return WrongGradient{coordinate, computed, slope, 0, WrongGradient::Extent::AtAnExtreme};
  }
  return std::nullopt;
}

std::optional<WrongGradient> search_coordinates(Trial& trial, const Case& test_case,
                                                const Observation& observed) {
  const auto cannot_tell = [&] {
    trial.skip(Skipped::Values);
    return std::nullopt;
  };
  if (!can_be_measured(test_case, observed)) return cannot_tell();
  const Objective objective(trial, test_case, observed);
  const std::vector<Move> all = every_coordinate(test_case);
  // Two calls clear nearly every case.
  const double overall = objective.central_slope(all, kStep);
  if (slopes_agree(slope_of_gradient(observed, all), overall, kRightGradient / 100))
    return std::nullopt;
  if (!std::isfinite(overall) || !can_resolve_a_step(test_case)) return cannot_tell();

  // The gradient may be right at a kink, of which there may be one at every element.
  constexpr int kMostKinks = 4;
  int kinks = 0;
  const bool is_one_call = !test_case.is_program();
  for (const Coordinate& coordinate :
       std::span(all).first(std::min(all.size(), kMostCoordinates))) {
    const std::array alone = {Move{coordinate}};
    const double computed = slope_of_gradient(observed, alone);
    if (slopes_agree(computed, objective.central_slope(alone, kStep), kRightGradient)) continue;
    const std::optional<double> measured = objective.smooth_slope(alone);
    // Zero times infinity: an earlier call or an infinite input has made the function constant.
    if (!std::isfinite(computed) &&
        (!is_one_call || ((!measured || slopes_agree(*measured, 0, kRightGradient)) &&
                          has_non_finite(test_case.last()))))
      continue;
    if (measured) return WrongGradient{coordinate, computed, *measured};
    // Of several variables, a right gradient need not lie between the slopes, but it is finite.
    const Schema& schema = test_case.schema();
    const bool has_rule =
        schema.is_elementwise() || (!std::isfinite(computed) && !schema.is(Trait::Solver));
    if (is_one_call && has_rule && can_resolve_the_point(test_case)) {
      if (auto wrong = judge_kink(trial, test_case, objective, coordinate, computed)) return wrong;
    }
    if (++kinks == kMostKinks) break;
  }
  return cannot_tell();
}

/// At a tie a function may be smooth along each axis, and still have no gradient. It has one if its
/// slope in any direction is the sum of those along the axes.
bool is_differentiable(Trial& trial, const Case& test_case, const Observation& observed) {
  const std::vector<Move> axes = every_coordinate(test_case);
  if (axes.size() > kMostCoordinates || !can_resolve_the_point(test_case)) return false;
  const Objective objective(trial, test_case, observed);
  std::vector<double> slopes;
  for (const Coordinate& coordinate : axes) {
    const auto slope = objective.smooth_slope(std::array{Move{coordinate}});
    if (!slope) return false;
    slopes.push_back(*slope);
  }
  for (const double pattern : {std::numbers::phi, std::numbers::sqrt2, std::numbers::pi}) {
    std::vector<Move> direction = every_coordinate(test_case, pattern);
    double sum = 0;
    for (std::size_t i = 0; i < direction.size(); ++i) {
      // Some up and some down, since a function may be flat wherever all its inputs rise.
      direction[i].size -= 0.9;
      sum += direction[i].size * slopes[i];
    }
    const auto slope = objective.smooth_slope(direction);
    if (!slope || !slopes_agree(*slope, sum, kSameSlope)) return false;
  }
  return true;
}

}  // namespace

std::optional<WrongGradient> find_wrong_gradient(Trial& trial, const Case& test_case,
                                                 const Observation& observed) {
  if (auto wrong = judge_at_infinity(trial, test_case, observed)) return wrong;
  if (any_tensor(observed.backward->gradients, holds_non_finite)) {
    if (auto wrong = judge_at_extreme(trial, test_case, observed)) return wrong;
  }
  auto wrong = search_coordinates(trial, test_case, observed);
  if (!wrong || wrong->extent == WrongGradient::Extent::AtAKink) return wrong;
  const Case other = nearby(test_case);
  if (search_coordinates(trial, other, trial.run(other, {.backward = true}))) return wrong;
  // A program may be smooth only because an earlier call holds a later one at its kink.
  // A factorisation's gradient is documented to be finite only at full rank.
  const bool may_be_infinite =
      test_case.schema().is(Trait::Solver) && !std::isfinite(wrong->computed);
  if (!test_case.is_program() && !may_be_infinite &&
      is_differentiable(trial, test_case, observed)) {
    wrong->extent = WrongGradient::Extent::AtThisPoint;
    return wrong;
  }
  trial.skip(Skipped::Values);
  return std::nullopt;
}

}  // namespace atenfuzz
