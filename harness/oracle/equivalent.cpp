#include "harness/oracle/equivalent.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/case/write_json.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/symptom.hpp"

namespace atenfuzz {
namespace {

std::optional<Tensor> as_tensor(const Value& output) {
  if (output.is<Tensor>()) return output.as<Tensor>();
  if (output.is<None>() || output.is<std::string>()) return std::nullopt;
  return as_zero_dim(output);
}

/// The case with each float moved by a few units in its last place, one way or the other.
Call nudged(Call call, std::uint64_t pattern) {
  for_each_tensor(call.args, [&](Tensor& tensor) {
    if (tensor.may_share_storage()) tensor = with_plain_layout(tensor);
    const auto nudge = [&](double value) {
      pattern = (pattern * 6364136223846793005) + 1442695040888963407;
      const double step = (pattern >> 63 == 0 ? 2 : -2) * epsilon(tensor.dtype);
      // A zero part of a complex number may lie on a branch cut.
      return value == 0 && is_complex(tensor.dtype) ? step : value * (1 + step);
    };
    for (std::int64_t i = 0; !is_integral(tensor.dtype) && i < tensor.numel(); ++i) {
      tensor.set(i, {.real = nudge(tensor.at(i).real), .imag = nudge(tensor.at(i).imag)});
    }
  });

  return call;
}

/// How far rounding alone can move an element of an output. With no error bound to go by, this
/// measures it: two right implementations may differ by what a tiny change of the inputs does.
double rounding_noise(Trial& trial, std::size_t index, const Tensor& output) {
  constexpr int kNudges = 6;
  constexpr double kMargin = 8;
  std::int64_t terms = 1;
  double coarsest = is_integral(output.dtype) ? 0 : epsilon(output.dtype);
  for_each_tensor(trial.call().args, [&](const Tensor& input) {
    if (!is_integral(input.dtype)) coarsest = std::max(coarsest, epsilon(input.dtype));
    terms = std::max(terms, input.numel() / output.numel());
    for (const std::int64_t size : input.shape) terms = std::max(terms, size);
  });
  // The roundings of a long sum of like terms add up, in one order and not in another.
  constexpr double kMostDrift = 1e-4;
  const double drift =
      std::max(coarsest, std::min(kMostDrift, coarsest * static_cast<double>(terms) / kMargin));
  // In a program, what is wrong with the output may be the earlier calls' doing.
  const auto output_of = [&](const Observation& observed) {
    return index < observed.outputs.size() ? as_tensor(observed.outputs[index]) : std::nullopt;
  };
  const auto before = trial.test_case.is_program() ? output_of(trial.run(trial.call())) : output;
  double noise = 0;
  for (int pattern = 1; pattern <= kNudges; ++pattern) {
    const auto after = output_of(trial.run(nudged(trial.call(), pattern)));
    if (!before || !after || before->shape != output.shape || after->shape != output.shape)
      return INFINITY;
    for (std::int64_t i = 0; i < output.numel(); ++i) {
      const double change = distance(output.dtype, before->at(i), after->at(i));
      if (is_integral(output.dtype) && change > 0) return INFINITY;
      // An intermediate near one, as in 1 - cos(x), is rounded whatever the result's size.
      noise =
          std::max({noise, change, drift * std::max(1.0, magnitude(output.dtype, output.at(i)))});
    }
  }
  return kMargin * noise;
}

std::optional<Exemption> exemption_from_reference(Trial& trial, std::size_t index,
                                                  std::int64_t element) {
  const reference::Answer* answer = trial.answer();
  if (const auto* unspecified = std::get_if<reference::Unspecified>(answer)) {
    return unspecified->exemption;
  }
  const auto* outputs = std::get_if<reference::Outputs>(answer);
  if (outputs == nullptr) return std::nullopt;
  if (index >= outputs->tensors.size() || element >= std::ssize(outputs->tensors[index].elements)) {
    return outputs->may_reject;
  }
  const reference::Expectation& expectation = outputs->tensors[index].elements[element];
  if (expectation.kind != reference::Expectation::Kind::Unspecified) return std::nullopt;
  return expectation.exemption;
}

std::optional<Violation> compare_values(Trial& trial, std::size_t index, const Tensor& own,
                                        const Tensor& equivalent) {
  const DType dtype = own.dtype;
  const Closeness closeness =
      trial.context.tolerances.widen(default_closeness(dtype), trial.schema(), dtype);
  std::optional<double> noise;
  for (std::int64_t i = 0; own.data != equivalent.data && i < own.numel(); ++i) {
    const double apart = distance(dtype, own.at(i), equivalent.at(i));
    if (apart == 0 ||
        (std::isfinite(apart) && apart <= closeness.around(magnitude(dtype, equivalent.at(i))))) {
      continue;
    }
    auto exemption = why_values_may_differ(trial.call(), dtype);
    if (!exemption) exemption = exemption_from_reference(trial, index, i);
    if (!exemption && !noise) noise = rounding_noise(trial, index, own);
    if (exemption) trial.exempt(*exemption);
    if (exemption) return std::nullopt;
    if (std::isinf(*noise)) trial.skip(Skipped::Values);
    if (apart <= *noise) continue;
    Violation violation{.symptom = kWrongValue,
                        .detail = fmt::format("element {} of output {} is {}, but {}", i, index,
                                              compact(to_json(dtype, own.at(i))),
                                              compact(to_json(dtype, equivalent.at(i))))};
    point_at_element(violation.expected, i, dtype, equivalent.at(i));
    return violation;
  }
  return std::nullopt;
}

std::optional<Violation> compare_output(Trial& trial, std::size_t index, const Tensor& a,
                                        const Tensor& b) {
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
  if (!trial.context.compares_values()) return std::nullopt;
  if (a == b || !holds_saved_factors(trial.schema(), index))
    return compare_values(trial, index, a, b);
  trial.exempt(Exemption::AuxiliaryOutput);
  return std::nullopt;
}

std::optional<Violation> compare_outputs(Trial& trial, const List& own, const List& equivalent) {
  if (own.size() != equivalent.size()) {
    return Violation{.symptom = kWrongCount,
                     .detail = fmt::format("there are {}, but {}", counted(own.size(), "output"),
                                           equivalent.size())};
  }
  for (std::size_t i = 0; i + workspace_outputs(trial.schema()) < own.size(); ++i) {
    const auto a = as_tensor(own[i]);
    const auto b = as_tensor(equivalent[i]);
    if (auto violation = a && b ? compare_output(trial, i, *a, *b) : std::nullopt) {
      violation->expected.output = i;
      return violation;
    }
  }
  return std::nullopt;
}

std::optional<Violation> compare(Trial& trial, const Equivalent& other) {
  const Observation& own = trial.observed();
  const Observation& equivalent = other.observed;
  if (own.accepted() && equivalent.accepted())
    return compare_outputs(trial, own.outputs, equivalent.outputs);
  auto exemption = why_crash_is_allowed(trial.call());
  // A huge step or size may overflow with one set of strides, and not with another.
  if (has_large_argument(trial.call())) exemption = Exemption::IntermediateOverflow;
  if (!exemption && !other.is_other_implementation) {
    exemption = exemption_from_reference(trial, SIZE_MAX, 0);
  }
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
