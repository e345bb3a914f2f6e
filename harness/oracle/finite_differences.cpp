#include "harness/oracle/finite_differences.hpp"

#include <algorithm>
#include <cmath>

#include "harness/oracle/numbers.hpp"

namespace atenfuzz {
namespace {

/// What was differentiated: the tensors that the case returns, or else its last call's outputs.
List returned_values(const Case& test_case, const Observation& observed) {
  List values;
  for (const TensorRef ref : test_case.returns) {
    const ObservedTensor* found = observed.after.find(ref);
    values.push_back(found != nullptr ? found->value : Value(std::string("unread")));
  }
  return values.empty() ? observed.outputs : values;
}

}  // namespace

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

bool slopes_agree(double a, double b, double tolerance) {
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

Objective::Objective(Trial& trial, Case test_case, const Observation& observed)
    : trial_(trial),
      case_(std::move(test_case)),
      returned_(returned_values(case_, observed)),
      value_(value_of(observed)) {
  for_each_tensor(case_, [](Tensor& tensor) { tensor.conj = tensor.neg = false; });
}

double Objective::central_slope(std::span<const Move> moves, double step) const {
  const double above = value_at(moves, step);
  return (above - value_at(moves, -step)) / (2 * step);
}

std::optional<double> Objective::one_sided_slope(std::span<const Move> moves, double side) const {
  // A step is lost in the rounding of a great value.
  if (!(std::fabs(value_) < 1e5)) return std::nullopt;
  const double near = (value_at(moves, side * kStep) - value_) / (side * kStep);
  const double far = (value_at(moves, 10 * side * kStep) - value_) / (10 * side * kStep);
  return slopes_agree(near, far, kSameSlope) ? std::optional(near) : std::nullopt;
}

std::optional<double> Objective::smooth_slope(std::span<const Move> moves) const {
  const double right = (value_at(moves, kStep) - value_) / kStep;
  const double left = (value_ - value_at(moves, -kStep)) / kStep;
  const bool is_smooth = slopes_agree(left, right, kSameSlope) &&
                         slopes_agree(right, central_slope(moves, 100 * kStep), kSameSlope);
  return is_smooth && std::fabs(value_) < 1e5 ? std::optional((left + right) / 2) : std::nullopt;
}

double Objective::curvature(std::span<const Move> moves, double side) const {
  const double step = side * 1e3 * kStep;
  return (value_at(moves, 2 * step) - (2 * value_at(moves, step)) + value_) / (step * step);
}

double Objective::value_of(const Observation& observed) const {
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

double Objective::value_at(std::span<const Move> moves, double steps) const {
  return value_of(trial_.run(moved(case_, moves, steps)));
}

std::vector<Move> every_coordinate(Case test_case, double pattern) {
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

}  // namespace atenfuzz
