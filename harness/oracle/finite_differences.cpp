#include "harness/oracle/finite_differences.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/oracle/numbers.hpp"

namespace atenfuzz {
namespace {

constexpr double kStep = 1e-6;
constexpr double kSameSlope = 1e-3;
constexpr double kRightGradient = 2e-2;
constexpr std::size_t kMostCoordinates = 128;

/// A coordinate, and how far to move it in one step.
struct Move : Coordinate {
  double size = 1;
};

Case moved(Case test_case, std::span<const Move> moves, double steps) {
  const auto inputs = differentiated_inputs(test_case);
  const auto add = [&](const Move& move, std::int64_t element, double change) {
    Number value = inputs[move.input]->at(element);
    (move.is_imaginary ? value.imag : value.real) += change;
    inputs[move.input]->set(element, value);
  };
  for (const Move& move : moves) {
    add(move, move.element, move.size * steps);
    if (move.mirror) add(move, *move.mirror, (move.is_imaginary ? -1 : 1) * move.size * steps);
  }
  return test_case;
}

/// What was differentiated: the tensors that the case returns, or else its last call's outputs.
List returned_values(const Case& test_case, const Observation& observed) {
  List values;
  for (const TensorRef ref : test_case.returns) {
    const ObservedTensor* found = observed.after.find(ref);
    values.push_back(found != nullptr ? found->value : Value(std::string("unread")));
  }
  return values.empty() ? observed.outputs : values;
}

bool is_close(double a, double b, double tolerance) {
  return std::isfinite(a - b) &&
         std::fabs(a - b) <= tolerance * std::max({0.1, std::fabs(a), std::fabs(b)});
}

double slope_of_gradient(const Observation& observed, std::span<const Move> moves) {
  double slope = 0;
  for (const Move& move : moves) {
    const auto* gradient = observed.backward->gradients[move.input].get_if<Tensor>();
    if (gradient == nullptr) continue;
    const Number own = gradient->at(move.element);
    const Number across = move.mirror ? gradient->at(*move.mirror) : Number();
    slope += move.size * (move.is_imaginary ? own.imag - across.imag : own.real + across.real);
  }
  return slope;
}

/// The function that was differentiated, around one case.
class Objective {
 public:
  Objective(Trial& trial, Case test_case, const Observation& observed)
      : trial_(trial),
        case_(std::move(test_case)),
        returned_(returned_values(case_, observed)),
        value_(value_of(observed)) {
    for_each_tensor(case_, [](Tensor& tensor) { tensor.conj = tensor.neg = false; });
  }

  double central_slope(std::span<const Move> moves, double step) const {
    const double above = value_at(moves, step);
    return (above - value_at(moves, -step)) / (2 * step);
  }

  /// The slope on the side that the sign of `side` names, if it is the same at two scales.
  std::optional<double> one_sided_slope(std::span<const Move> moves, double side) const {
    // A step is lost in the rounding of a great value.
    if (!(std::fabs(value_) < 1e5)) return std::nullopt;
    const double near = (value_at(moves, side * kStep) - value_) / (side * kStep);
    const double far = (value_at(moves, 10 * side * kStep) - value_) / (10 * side * kStep);
    return is_close(near, far, kSameSlope) ? std::optional(near) : std::nullopt;
  }

  /// The slope, if it is the same on both sides and at two scales.
  std::optional<double> smooth_slope(std::span<const Move> moves) const {
    const double right = (value_at(moves, kStep) - value_) / kStep;
    const double left = (value_ - value_at(moves, -kStep)) / kStep;
    const bool is_smooth = is_close(left, right, kSameSlope) &&
                           is_close(right, central_slope(moves, 100 * kStep), kSameSlope);
    return is_smooth && std::fabs(value_) < 1e5 ? std::optional((left + right) / 2) : std::nullopt;
  }

  /// The second derivative on one side.
  double curvature(std::span<const Move> moves, double side) const {
    const double step = side * 1e3 * kStep;
    return (value_at(moves, 2 * step) - (2 * value_at(moves, step)) + value_) / (step * step);
  }

 private:
  double value_of(const Observation& observed) const {
    const List returned = returned_values(case_, observed);
    if (returned.size() != returned_.size()) return NAN;
    double sum = 0;
    for (std::size_t i = 0; i < returned.size(); ++i) {
      const auto* differentiated = returned_[i].get_if<Tensor>();
      if (differentiated == nullptr || !differentiated->requires_grad) continue;
      const auto* output = returned[i].get_if<Tensor>();
      if (output == nullptr || output->shape != differentiated->shape) return NAN;
      for (std::int64_t j = 0; j < output->numel(); ++j) {
        sum += output_weight(j) * output->at(j).real;
      }
    }
    return sum;
  }

  double value_at(std::span<const Move> moves, double steps) const {
    return value_of(trial_.run(moved(case_, moves, steps)));
  }

  Trial& trial_;
  Case case_;
  List returned_;
  double value_;
};

/// Every coordinate, each by its own amount, so that no two errors cancel and no ties remain.
std::vector<Move> every_coordinate(Case test_case, double pattern = std::numbers::phi) {
  const Schema& schema = test_case.schema();
  std::vector<Move> moves;
  const auto inputs = differentiated_inputs(test_case);
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const Tensor& tensor = *inputs[input];
    const bool is_hermitian =
        schema.is(Trait::TakesHermitian) && !test_case.is_program() && tensor.rank() >= 2;
    for (std::int64_t i = 0; i < tensor.numel(); ++i) {
      std::optional<std::int64_t> mirror;
      if (is_hermitian) {
        const std::int64_t side = tensor.shape.back();
        mirror = i + (((i % side) - (i / side % side)) * (side - 1));
      }
      if (mirror > i || !is_finite(tensor.dtype, tensor.at(i))) continue;
      const bool is_on_diagonal = mirror == i;
      if (is_on_diagonal) mirror.reset();
      for (const bool is_imaginary : {false, true}) {
        if (is_imaginary && (!is_complex(tensor.dtype) || is_on_diagonal)) continue;
        // Without the square, the moves of a matrix could leave it singular.
        const auto square = static_cast<double>(moves.size() * moves.size());
        moves.push_back({{input, i, is_imaginary, mirror}, 0.5 + std::fmod(square * pattern, 1)});
      }
    }
  }
  return moves;
}

/// Whether it is a number at which a function may have its kink, and not just one next to that.
bool is_landmark(const Call& call, double value) {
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
  if (!left || !right || is_close(*left, *right, kRightGradient)) return std::nullopt;
  const auto [low, high] = std::minmax(*left, *right);
  WrongGradient wrong{coordinate, computed, (low + high) / 2, (high - low) / 2,
                      WrongGradient::Extent::AtAKink};
  if (!is_close(computed, std::clamp(computed, low, high), kRightGradient)) return wrong;

  const double least = std::clamp(0.0, low, high);
  const auto tensors = tensors_in(test_case);
  if (tensors.size() > 1 || is_complex(tensors.front()->dtype) ||
      is_close(computed, least, kRightGradient))
    return std::nullopt;
  const double value = tensors.front()->at(coordinate.element).real;
  if (!is_landmark(test_case.last(), value)) return std::nullopt;
  const double spacing = std::max(std::fabs(value) * epsilon(DType::Float64), 1e-30);
  for (const auto& [side, slope] : {std::pair(-1, *left), {1, *right}}) {
    const Observation beside =
        trial.run(moved(test_case, alone, side * spacing), {.backward = true});
    const bool bends_as_the_kink =
        objective.curvature(alone, side) * (*right - *left) > -kSameSlope;
    if (!bends_as_the_kink || !can_be_measured(test_case, beside) ||
        !is_close(slope_of_gradient(beside, alone), slope, kRightGradient)) {
      return std::nullopt;
    }
  }
  wrong.expected = least;
  wrong.latitude = 0;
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
      if (std::isnan(gradient->at(i).real) && !is_close(limit, 0, kRightGradient) &&
          is_close(slope_of_gradient(*far, alone), limit, kSameSlope)) {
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

std::optional<WrongGradient> search(Trial& trial, const Case& test_case,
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
  if (is_close(slope_of_gradient(observed, all), overall, kRightGradient / 100))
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
    if (is_close(computed, objective.central_slope(alone, kStep), kRightGradient)) continue;
    const std::optional<double> measured = objective.smooth_slope(alone);
    // Zero times infinity: an earlier call or an infinite input has made the function constant.
    if (!std::isfinite(computed) &&
        (!is_one_call || ((!measured || is_close(*measured, 0, kRightGradient)) &&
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
    if (!slope || !is_close(*slope, sum, kSameSlope)) return false;
  }
  return true;
}

}  // namespace

bool can_resolve_a_step(Case test_case) {
  const auto is_out_of_scale = [](DType dtype, const Number& number) {
    const double size = magnitude(dtype, number);
    return is_finite(dtype, number) && size != 0 && (size > 1e5 || size < 1e-10);
  };
  bool can =
      !any_tensor(test_case, [&](const Tensor& it) { return any_element(it, is_out_of_scale); });
  for (Call& call : test_case.calls) {
    if (Value* eps = call.find("eps")) *eps = None{};
    can = can && !any_number(call, is_out_of_scale);
    for_each<std::int64_t>(call, [&](std::int64_t integer) {
      can = can && !is_out_of_scale(DType::Int64, {.integer = integer});
    });
  }
  return can;
}

bool can_be_measured(const Case& test_case, const Observation& observed) {
  if (!observed.backward || observed.backward->gradients.empty()) return false;
  const List returned = returned_values(test_case, observed);
  const auto is_unreadable = [](const Value& value) { return value.is<std::string>(); };
  if (std::ranges::any_of(returned, is_unreadable) ||
      std::ranges::any_of(observed.backward->gradients, is_unreadable)) {
    return false;
  }
  const auto inputs = tensors_in(test_case);
  // A call may have given an input another shape.
  const auto fits = [](const Tensor* input, const Value& gradient) {
    return !gradient.is<Tensor>() || gradient.as<Tensor>().shape == input->shape;
  };
  if (!std::ranges::equal(differentiated_inputs(test_case), observed.backward->gradients, fits))
    return false;
  auto outputs = tensors_in(returned);
  for (const auto& row : observed.after.rows) {
    for (const auto& [value, placement] : row) {
      if (!value.is<Tensor>() || placement.form != Form::Strided) return false;
      outputs.push_back(&value.as<Tensor>());
    }
  }
  const auto is_precise = [](const Tensor* t) {
    return is_integral(t->dtype) || real_dtype(t->dtype) == DType::Float64;
  };
  const auto is_void = [](const Tensor* t) { return !t->requires_grad || t->data.empty(); };
  return std::ranges::none_of(inputs, &Tensor::may_share_storage) &&
         (std::ranges::all_of(outputs, is_void) ||
          (std::ranges::all_of(inputs, is_precise) && std::ranges::all_of(outputs, is_precise)));
}

Case nearby(const Case& test_case) { return moved(test_case, every_coordinate(test_case), 1e-2); }

std::optional<double> measure_slope(Trial& trial, const Case& test_case,
                                    const Observation& observed, const Coordinate& coordinate) {
  if (!can_resolve_a_step(test_case)) return std::nullopt;
  return Objective(trial, test_case, observed).smooth_slope(std::array{Move{coordinate}});
}

std::optional<WrongGradient> find_wrong_gradient(Trial& trial, const Case& test_case,
                                                 const Observation& observed) {
  if (auto wrong = judge_at_infinity(trial, test_case, observed)) return wrong;
  if (any_tensor(observed.backward->gradients, holds_non_finite)) {
    if (auto wrong = judge_at_extreme(trial, test_case, observed)) return wrong;
  }
  auto wrong = search(trial, test_case, observed);
  if (!wrong || wrong->extent == WrongGradient::Extent::AtAKink) return wrong;
  const Case other = nearby(test_case);
  if (search(trial, other, trial.run(other, {.backward = true}))) return wrong;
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
