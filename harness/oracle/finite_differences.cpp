#include "harness/oracle/finite_differences.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace atenfuzz {
namespace {

constexpr double kStep = 1e-6;

/// An element of an input, and how far to move it in one step.
struct Move {
  std::size_t input;
  std::int64_t element;
  double size;
};

std::vector<Tensor*> inputs_of(Case& test_case) {
  std::vector<Tensor*> inputs = tensors_in(test_case);
  std::erase_if(inputs, [](const Tensor* tensor) { return !tensor->requires_grad; });
  return inputs;
}

Case moved(Case test_case, std::span<const Move> moves, double steps) {
  const auto inputs = inputs_of(test_case);
  for (const auto& [input, element, size] : moves) {
    Number value = inputs[input]->at(element);
    value.real += size * steps;
    inputs[input]->set(element, value);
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
  return std::fabs(a - b) <= tolerance * std::max({0.1, std::fabs(a), std::fabs(b)});
}

/// The function that was differentiated, around one case.
class Objective {
 public:
  Objective(Trial& trial, Case test_case, const Observation& observed)
      : trial_(trial),
        case_(std::move(test_case)),
        observed_(observed),
        returned_(returned_values(case_, observed)),
        value_(value_of(observed)) {
    for_each_tensor(case_, [](Tensor& tensor) { tensor.conj = tensor.neg = false; });
  }

  double computed_slope(std::span<const Move> moves) const {
    double slope = 0;
    for (const auto& [input, element, size] : moves) {
      const auto* gradient = observed_.backward->gradients[input].get_if<Tensor>();
      if (gradient != nullptr) slope += size * gradient->at(element).real;
    }
    return slope;
  }

  double central_slope(std::span<const Move> moves, double step) const {
    const double above = value_at(moves, step);
    return (above - value_at(moves, -step)) / (2 * step);
  }

  /// The slope, if it is the same on both sides and at two scales.
  std::optional<double> smooth_slope(std::span<const Move> moves) const {
    constexpr double kTolerance = 1e-3;
    const double right = (value_at(moves, kStep) - value_) / kStep;
    const double left = (value_ - value_at(moves, -kStep)) / kStep;
    const bool is_smooth = is_close(left, right, kTolerance) &&
                           is_close(right, central_slope(moves, 100 * kStep), kTolerance);
    // A step is lost in the rounding of a great value.
    return is_smooth && std::fabs(value_) < 1e5 ? std::optional((left + right) / 2) : std::nullopt;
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
  const Observation& observed_;
  List returned_;
  double value_;
};

/// Every element, each by its own amount, so that no two errors cancel and no ties remain.
std::vector<Move> every_element(Case test_case) {
  std::vector<Move> moves;
  const auto inputs = inputs_of(test_case);
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    for (std::int64_t i = 0; i < inputs[input]->numel(); ++i) {
      // Without the square, the moves of a matrix could leave it singular.
      const auto square = static_cast<double>(moves.size() * moves.size());
      moves.push_back({input, i, 0.5 + std::fmod(square * std::numbers::phi, 1)});
    }
  }
  return moves;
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
  auto differentiated = inputs;
  std::erase_if(differentiated, std::not_fn(&Tensor::requires_grad));
  if (!std::ranges::equal(differentiated, observed.backward->gradients, fits)) return false;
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

std::optional<WrongGradient> search(Trial& trial, const Case& test_case,
                                    const Observation& observed) {
  constexpr double kTolerance = 2e-2;
  constexpr std::size_t kMostElements = 128;
  const auto cannot_tell = [&] {
    trial.skip(Skipped::Values);
    return std::nullopt;
  };
  if (!can_be_measured(test_case, observed)) return cannot_tell();
  const Objective objective(trial, test_case, observed);
  const std::vector<Move> all = every_element(test_case);
  // Two calls clear nearly every case.
  const double overall = objective.central_slope(all, kStep);
  if (!std::isfinite(overall)) return cannot_tell();
  if (is_close(objective.computed_slope(all), overall, kTolerance / 100)) return std::nullopt;
  for (const Move& move : std::span(all).first(std::min(all.size(), kMostElements))) {
    const std::array alone = {Move{move.input, move.element, 1}};
    const double computed = objective.computed_slope(alone);
    if (is_close(computed, objective.central_slope(alone, kStep), kTolerance) &&
        std::isfinite(computed)) {
      continue;
    }
    // An earlier call may give the last a constant at which it is singular, as zero_ does sqrt.
    if (test_case.is_program() && !std::isfinite(computed)) continue;
    if (const auto measured = objective.smooth_slope(alone)) {
      return WrongGradient{move.input, move.element, computed, *measured};
    }
  }
  return cannot_tell();
}

}  // namespace

std::optional<WrongGradient> find_wrong_gradient(Trial& trial, const Case& test_case,
                                                 const Observation& observed) {
  const auto wrong = search(trial, test_case, observed);
  if (!wrong) return std::nullopt;
  // At a tie a function may look smooth along each axis and not be. Then the fault is gone nearby.
  const Case nearby = moved(test_case, every_element(test_case), 1e-2);
  if (search(trial, nearby, trial.run(nearby, {.backward = true}))) return wrong;
  trial.skip(Skipped::Values);
  return std::nullopt;
}

}  // namespace atenfuzz
