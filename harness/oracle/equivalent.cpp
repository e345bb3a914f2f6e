#include "harness/oracle/equivalent.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/case/write_json.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/numbers.hpp"
#include "harness/oracle/symptom.hpp"

namespace atenfuzz {
namespace {

std::optional<Tensor> as_tensor(const Value& output) {
  if (output.is<Tensor>()) return output.as<Tensor>();
  if (output.is<None>() || output.is<std::string>()) return std::nullopt;
  return as_zero_dim(output);
}

/// How far rounding alone can move each element of an output. With no error bound to go by, this
/// measures it: two right implementations may differ by what a tiny change of the inputs does.
std::vector<double> rounding_noise(Trial& trial, std::size_t index, const Tensor& output) {
  constexpr int kNudges = 6;
  constexpr double kMargin = 8;
  std::int64_t terms = 1;
  for_each_tensor(trial.call().args, [&](const Tensor& input) {
    terms = std::max(terms, input.numel() / output.numel());
    for (const std::int64_t size : input.shape) terms = std::max(terms, size);
  });
  // The roundings of a long sum of like terms add up, in one order and not in another.
  constexpr double kMostDrift = 1e-4;
  const double coarsest = epsilon(coarsest_dtype(trial.call(), output.dtype));
  const double drift =
      std::max(coarsest, std::min(kMostDrift, coarsest * static_cast<double>(terms) / kMargin));
  // In a program, what is wrong with the output may be the earlier calls' doing.
  const auto output_of = [&](const Observation& observed) {
    return index < observed.outputs.size() ? as_tensor(observed.outputs[index]) : std::nullopt;
  };
  const auto before = trial.test_case.is_program() ? output_of(trial.run(trial.call())) : output;
  std::vector<double> noise(output.numel());
  for (int pattern = 0; pattern < kNudges; ++pattern) {
    const auto after = output_of(trial.run(nudged(trial.call(), 0, pattern)));
    if (!before || !after || before->shape != output.shape || after->shape != output.shape) {
      std::ranges::fill(noise, INFINITY);
      return noise;
    }
    for (std::int64_t i = 0; i < output.numel(); ++i) {
      double change = distance(output.dtype, before->at(i), after->at(i));
      if (is_integral(output.dtype)) {
        change = change > 0 ? INFINITY : 0;
      } else if (is_finite(output.dtype, output.at(i))) {
        // An intermediate near one, as in 1 - cos(x), is rounded whatever the result's size.
        change = std::max(change, drift * std::max(1.0, magnitude(output.dtype, output.at(i))));
      }
      noise[i] = std::max(noise[i], kMargin * change);
    }
  }
  // An algorithm may spread the error of one element over all the others.
  if (!trial.schema().is_elementwise()) std::ranges::fill(noise, std::ranges::max(noise));
  return noise;
}

/// One output of the trial's call, beside that of an equivalent call.
class ValueComparison {
 public:
  ValueComparison(Trial& trial, const Equivalent& other, std::size_t index, const Tensor& own)
      : trial_(trial), other_(other), index_(index), own_(own), dtype_(own.dtype) {}

  std::optional<Violation> with(const Tensor& theirs) {
    const Closeness closeness =
        trial_.context.tolerances.widen(default_closeness(dtype_), trial_.schema(), dtype_);
    std::vector<double> noise;
    for (std::int64_t i = 0; i < own_.numel(); ++i) {
      const Number a = own_.at(i);
      const Number b = theirs.at(i);
      const double apart = distance(dtype_, a, b);
      if (apart == 0 || are_alike_and_not_finite(dtype_, a, b) ||
          (std::isfinite(apart) && apart <= closeness.around(magnitude(dtype_, b))) ||
          is_excused(i, a, b)) {
        continue;
      }
      if (noise.empty()) noise = rounding_noise(trial_, index_, own_);
      if (std::isinf(noise[i])) trial_.skip(Skipped::Values);
      if (apart <= noise[i]) continue;
      Violation violation{
          .symptom = kWrongValue,
          .detail = fmt::format("element {} of output {} is {}, but {}", i, index_,
                                compact(to_json(dtype_, a)), compact(to_json(dtype_, b)))};
      point_at_element(violation.expected, i, dtype_, b);
      return violation;
    }
    return std::nullopt;
  }

 private:
  using Expectation = reference::Expectation;

  /// What the reference says of an element, if it says anything.
  std::optional<Expectation> expectation_of(std::int64_t element) const {
    const reference::Answer* answer = trial_.answer();
    if (const auto* open = std::get_if<reference::Unspecified>(answer))
      return Expectation{.kind = Expectation::Kind::Unspecified, .exemption = open->exemption};
    const auto* outputs = std::get_if<reference::Outputs>(answer);
    if (outputs == nullptr || index_ >= outputs->tensors.size()) return std::nullopt;
    const reference::ExpectedTensor& expected = outputs->tensors[index_];
    if (expected.is_auxiliary)
      return Expectation{.kind = Expectation::Kind::Unspecified,
                         .exemption = Exemption::AuxiliaryOutput};
    if (expected.shape != own_.shape || expected.dtype != dtype_) return std::nullopt;
    return expected.elements[element];
  }

  bool is_excused(std::int64_t element, const Number& a, const Number& b) {
    const std::optional<Expectation> expected = expectation_of(element);
    // Where the reference has no bound, rounding must still explain a difference.
    if (expected && expected->kind < Expectation::Kind::Checked && std::isfinite(expected->bound)) {
      return distance(dtype_, a, expected->value) <= expected->bound &&
             distance(dtype_, b, expected->value) <= expected->bound;
    }
    std::optional<Exemption> exemption;
    if (expected && expected->kind == Expectation::Kind::Unspecified &&
        (other_.is_other_kernel || lets_values_vary(expected->exemption, trial_.schema()))) {
      exemption = expected->exemption;
    } else {
      exemption = exemption_of_call(is_finite(dtype_, a) && is_finite(dtype_, b));
    }
    if (exemption) trial_.exempt(*exemption);
    return exemption.has_value();
  }

  std::optional<Exemption> exemption_of_call(bool are_both_finite) {
    if (!of_call_) {
      const Call& call = trial_.call();
      const std::optional<Exemption> always = why_values_may_vary(call, dtype_);
      of_call_ = {always, always};
      if (!always && other_.is_other_kernel) {
        of_call_->second = why_formulas_may_differ(call, dtype_);
      } else if (!always && lets_values_vary(Exemption::IntermediateOverflow, *call.schema) &&
                 may_overflow(call, coarsest_dtype(call, dtype_))) {
        of_call_->second = Exemption::IntermediateOverflow;
      }
    }
    return are_both_finite ? of_call_->first : of_call_->second;
  }

  Trial& trial_;
  const Equivalent& other_;
  std::size_t index_;
  const Tensor& own_;
  DType dtype_;
  /// For two finite values, and for any others. It takes a pass over the inputs to tell.
  std::optional<std::pair<std::optional<Exemption>, std::optional<Exemption>>> of_call_;
};

std::optional<Violation> compare_output(Trial& trial, const Equivalent& other, std::size_t index,
                                        const Tensor& a, const Tensor& b) {
  if (a.dtype != b.dtype) {
    return Violation{
        .symptom = kWrongDType,
        .detail = fmt::format("output {} is {}, but {}", index, name(a.dtype), name(b.dtype))};
  }
  if (a.shape != b.shape) {
    return Violation{
        .symptom = kWrongShape,
        .detail = fmt::format("output {} has shape {}, but {}", index, a.shape, b.shape)};
  }
  if (!trial.context.compares_values() || a.data == b.data) return std::nullopt;
  if (!holds_saved_factors(trial.schema(), index))
    return ValueComparison(trial, other, index, a).with(b);
  trial.exempt(Exemption::AuxiliaryOutput);
  return std::nullopt;
}

std::optional<Violation> compare_outputs(Trial& trial, const Equivalent& other) {
  const List& own = trial.observed().outputs;
  const List& equivalent = other.observed.outputs;
  if (own.size() != equivalent.size()) {
    return Violation{.symptom = kWrongCount,
                     .detail = fmt::format("there are {}, but {}", counted(own.size(), "output"),
                                           equivalent.size())};
  }
  for (std::size_t i = 0; i + workspace_outputs(trial.schema()) < own.size(); ++i) {
    const auto a = as_tensor(own[i]);
    const auto b = as_tensor(equivalent[i]);
    if (auto violation = a && b ? compare_output(trial, other, i, *a, *b) : std::nullopt) {
      violation->expected.output = i;
      return violation;
    }
  }
  return std::nullopt;
}

/// Why one of two equivalent calls may be rejected, and not the other.
std::optional<Exemption> why_one_may_be_rejected(Trial& trial, const Equivalent& other) {
  if (const auto exemption = why_crash_is_allowed(trial.call())) return exemption;
  if (may_overflow_an_index(trial.call())) return Exemption::SignedOverflow;
  const reference::Answer* answer = other.is_other_implementation ? nullptr : trial.answer();
  std::optional<Exemption> exemption;
  if (const auto* open = std::get_if<reference::Unspecified>(answer)) exemption = open->exemption;
  if (const auto* outputs = std::get_if<reference::Outputs>(answer))
    exemption = outputs->may_reject;
  const bool has_one_answer =
      exemption && other.is_same_overload && !lets_values_vary(*exemption, trial.schema());
  return has_one_answer ? std::nullopt : exemption;
}

std::optional<Violation> compare(Trial& trial, const Equivalent& other) {
  const Observation& own = trial.observed();
  const Observation& equivalent = other.observed;
  if (own.accepted() && equivalent.accepted()) return compare_outputs(trial, other);
  const std::optional<Exemption> exemption = why_one_may_be_rejected(trial, other);
  if (exemption) {
    trial.exempt(*exemption);
    trial.skip();
    return std::nullopt;
  }
  if (own.accepted()) {
    return Violation{.symptom = kAcceptsInvalid,
                     .detail = fmt::format("the call returns, but is rejected ({})",
                                           first_line(equivalent.failure->message))};
  }
  return Violation{.symptom = kRejectsValid,
                   .detail = fmt::format("the call is rejected ({}), but returns",
                                         first_line(own.failure->message))};
}

}  // namespace

bool may_differ(Trial& trial, const Equivalent& equivalent) {
  const Observation& a = trial.observed();
  const Observation& b = equivalent.observed;
  // An assert is reported as such, and what is unsupported is never a fault.
  if (a.damage || b.damage || !a.is_answer() || !b.is_answer() || has_short_list(trial.call())) {
    trial.skip();
    return false;
  }
  return a.accepted() != b.accepted() || (a.accepted() && a.outputs != b.outputs);
}

std::optional<Violation> difference_from_equivalent(Trial& trial, const Equivalent& equivalent) {
  auto violation = may_differ(trial, equivalent) ? compare(trial, equivalent) : std::nullopt;
  if (!violation) return std::nullopt;
  Outcome expected = outcome_of(equivalent.observed);
  expected.output = violation->expected.output;
  expected.element = violation->expected.element;
  expected.value = violation->expected.value;
  for (const Case& call : equivalent.calls) expected.calls.emplace_back(call);
  violation->expected = std::move(expected);
  violation->site = equivalent.rule;
  violation->detail += fmt::format(" {}", equivalent.description);
  return violation;
}

void compare_with_equivalent(Trial& trial, const Equivalent& equivalent) {
  if (auto violation = difference_from_equivalent(trial, equivalent))
    trial.report(std::move(*violation));
}

}  // namespace atenfuzz
