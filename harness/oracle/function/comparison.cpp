#include "harness/oracle/function/comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "harness/oracle/numbers.hpp"
#include "harness/oracle/rounding.hpp"

namespace atenfuzz {
namespace {

using ResultRole = ProgramResult::Role;

bool is_nan_or_positive_infinity(DType dtype, const Number& number) {
  return !is_finite(dtype, number) && number.real != -INFINITY;
}

/// Moves the inputs a little, as `nudged` does, with other steps. It leaves alone the floats that
/// are flags, and can give equal elements equal steps.
Case nudged_inputs(Ties ties, const FunctionContract& contract, Case test_case, double error,
                   std::uint64_t pattern) {
  std::uint64_t position = 0;
  for_each_tensor(test_case, [&](Tensor& tensor) {
    if (contract.domain->roles()[position++].kind != Role::Kind::Real) return;
    tensor = with_plain_layout(tensor);
    for (std::int64_t i = 0, count = tensor.numel(); i < count; ++i) {
      const Number value = tensor.at(i);
      const std::uint64_t key = ties == Ties::Kept
                                    ? std::bit_cast<std::uint64_t>(std::fabs(value.real))
                                    : (position << 32) + i;
      Rng rng(Rng(pattern / 2).bits() + key);
      const double size = rng.real(1, 3) * std::max(error, epsilon(tensor.dtype));
      const double step = rng.one_in(2) == (pattern % 2 == 0) ? size : -size;
      const bool leaves_zero = ties == Ties::BrokenAtZeroToo && value.real == 0;
      tensor.set(i, {.real = leaves_zero ? step : value.real * (1 + step),
                     .imag = value.imag * (1 - step)});
    }
  });
  return test_case;
}

/// A result that is no tensor or number is passed over, if it is not the only one.
bool is_readable(const List& outputs) {
  const auto is_unread_tensor = [](const Value& it) {
    return it.is<std::string>() && it.as<std::string>().starts_with("a tensor");
  };
  return outputs.empty() || (std::ranges::none_of(outputs, is_unread_tensor) &&
                             !std::ranges::all_of(outputs, &Value::is<std::string>));
}

std::string account_of(const Failure& failure) {
  return fmt::format("{}: {}", failure.type, first_line(failure.message));
}

}  // namespace

FunctionComparison::FunctionComparison(Trial& trial, const Case& test_case, CallOptions options)
    : trial_(trial), contract_(*trial.context.contract), case_(test_case), options_(options) {
  options_.on_second = true;
  is_valid_ = !any_number(case_.last(), is_nan_or_positive_infinity);
  if (is_valid_) expected_ = run_reference(case_);
  is_valid_ = is_valid_ && expected_.accepted() && is_readable(expected_.outputs) &&
              !(expected_.backward && expected_.backward->failure);
}

Observation FunctionComparison::run_reference(const Case& test_case) const {
  return trial_.run(test_case, options_);
}

FunctionComparison::Trace FunctionComparison::trace() const {
  const List facts = trial_.run(case_, {.on_second = true, .mode = "rounding"}).outputs;
  return facts.size() == 3
             ? Trace{facts[0] == Value(true), facts[1] == Value(true), facts[2] == Value(true)}
             : Trace{};
}

Violation FunctionComparison::violation_of(std::string symptom, const Observation& own,
                                           std::string detail) const {
  return {
      .symptom = std::move(symptom),
      .site = contract_.has_reference ? "it agrees with its reference"
                                      : "its layout makes no difference",
      .detail = fmt::format("{} {}", detail,
                            contract_.has_reference ? "in the reference" : "for contiguous inputs"),
      .expected = outcome_of(expected_),
      .actual = outcome_of(own)};
}

std::optional<Violation> FunctionComparison::difference(const Observation& own) {
  std::optional<Violation> violation = first_difference(own);
  if (!violation || !violation->expected.element) return violation;
  Case plain = case_;
  for_each_tensor(plain, [](Tensor& tensor) { tensor = with_plain_layout(tensor); });
  if (plain == case_) return violation;
  // PyTorch's own operators, which the reference calls, have faults of layout too.
  FunctionComparison other(trial_, plain, options_);
  return other.is_valid() && !other.first_difference(own) ? std::nullopt : violation;
}

std::optional<Violation> FunctionComparison::first_difference(const Observation& own) {
  const std::optional<Failure>& failure = own.backward ? own.backward->failure : own.failure;
  if (failure) {
    if (failure->kind != Failure::Kind::Rejection) return std::nullopt;
    Violation violation =
        violation_of(own.backward ? "backward-fails" : std::string(kRejectsValid), own,
                     fmt::format("it raises {}, but there is no error", account_of(*failure)));
    violation.site = fmt::format("{}: {}", failure->type, gist_of(failure->message));
    violation.actual = outcome_of(*failure);
    return violation;
  }
  if (own.outputs.size() != expected_.outputs.size()) {
    return violation_of(kWrongCount, own,
                        fmt::format("it returns {}, but {}", counted(own.outputs.size(), "value"),
                                    expected_.outputs.size()));
  }
  const ProgramResults rights = results_of(case_, expected_);
  const auto is_not_finite = [](const ProgramResult& it) {
    return it.role != ResultRole::Input && any_tensor(it.value, holds_non_finite);
  };
  // One infinite term spoils a backward in ways that depend on its formula.
  const auto is_unjudged_gradient = [&](const ProgramResult& it) {
    return is_not_finite(it) &&
           (it.role == ResultRole::Gradient || any_tensor(it.value, holds_nan));
  };
  const bool judges_gradients = std::ranges::none_of(rights, is_unjudged_gradient);
  for (ProgramResult result : results_of(case_, own)) {
    const ProgramResult* found = counterpart_of(result, rights);
    if (found == nullptr || (result.role == ResultRole::Gradient) != options_.backward ||
        (options_.backward && !judges_gradients))
      continue;
    ProgramResult right = *found;
    if (result.role == ResultRole::Input && result.value != right.value) {
      for (Value* after : {&result.value, &right.value})
        *after = after->is<None>() ? case_.last().args[result.index] : *after;
    }
    make_comparable(result, right);
    make_comparable(right, result);
    if (auto violation = other_result(result, right, own)) {
      point_at_result(violation->expected, result);
      return violation;
    }
  }
  return std::nullopt;
}

std::optional<Violation> FunctionComparison::other_result(const ProgramResult& own,
                                                          const ProgramResult& right,
                                                          const Observation& observed) {
  const bool is_output = own.role == ResultRole::Output;
  const std::string label = label_of(own);
  const auto* tensor = own.value.get_if<Tensor>();
  const auto* expected = right.value.get_if<Tensor>();
  if (is_output && (tensor == nullptr) != (expected == nullptr)) {
    return violation_of(
        kWrongCount, observed,
        fmt::format("{} is {} tensor or number, but {}", label, tensor != nullptr ? "a" : "no",
                    tensor != nullptr ? "is none" : "is one"));
  }
  if (tensor == nullptr || expected == nullptr) return std::nullopt;
  if (const auto form = difference_in_form(own, right))
    return violation_of(*form->symptom, observed, form->detail);
  if (is_output && expected->requires_grad && !tensor->requires_grad && tensor->numel() > 0)
    return violation_of("detached", observed,
                        fmt::format("{} has no gradient, but has one", label));
  const std::optional<std::int64_t> element = wrong_element(*tensor, right);
  if (!element) return std::nullopt;
  const auto [symptom, detail] = difference_in_element(own, right, *element);
  Violation wrong = violation_of(*symptom, observed, detail);
  point_at_element(wrong.expected, *element, tensor->dtype, expected->at(*element));
  return wrong;
}

bool FunctionComparison::depends_on_choice_among_ties(const ProgramResult& right) const {
  if (contract_.tie_breakers.empty()) return false;
  const std::string mode = fmt::format("other-indices {}", fmt::join(contract_.tie_breakers, " "));
  // That mode has no layout of `grad_output`, so for a gradient any change of the outputs counts.
  const Observation other = trial_.run(case_, {.on_second = true, .mode = mode});
  if (right.role != ResultRole::Output || !other.accepted())
    return !other.accepted() || other.outputs != expected_.outputs;
  return other.outputs.at(right.index) != expected_.outputs[right.index];
}

/// Whether the reference jumps at this very input, as it does at a tie or at a threshold.
bool FunctionComparison::is_at_jump(const ProgramResult& right, Ties ties) const {
  const Case precise = in_double_precision(case_);
  const ProgramResults here = results_of(precise, run_reference(precise));
  const ProgramResult* found = counterpart_of(right, here);
  if (found == nullptr || !found->value.is<Tensor>()) return false;
  return std::ranges::any_of(std::array{0, 1}, [&](std::uint64_t pattern) {
    const Case beside = nudged_inputs(ties, contract_, precise, 1e-13, pattern);
    const ProgramResults there = results_of(beside, run_reference(beside));
    const ProgramResult* other = counterpart_of(right, there);
    const Tensor* moved = other != nullptr ? other->value.get_if<Tensor>() : nullptr;
    const auto& own = found->value.as<Tensor>();
    return moved != nullptr &&
           (moved->shape != own.shape || !differing_elements(*moved, own, {1e-3, 1e-3}).empty());
  });
}

std::optional<std::int64_t> FunctionComparison::wrong_element(const Tensor& own,
                                                              const ProgramResult& right) {
  if (contract_.is_random) return std::nullopt;
  const auto& expected = right.value.as<Tensor>();
  const DType dtype = own.dtype;
  Closeness closeness = default_closeness(dtype);
  if (!is_integral(dtype))
    closeness = {std::max(closeness.rtol, contract_.closeness.rtol),
                 std::max(closeness.atol, contract_.closeness.atol)};
  std::vector<std::int64_t> differing = differing_elements(own, expected, closeness);
  if (differing.empty()) return std::nullopt;
  // An infinity that the reference computes is outside its domain. One that stands for a mask is
  // not.
  const bool has_masks = any_tensor(case_, holds_non_finite);
  std::erase_if(differing, [&](std::int64_t i) {
    const Number value = expected.at(i);
    return !is_finite(dtype, value) &&
           (is_nan(dtype, value) || (!has_masks && !is_finite(dtype, own.at(i))));
  });
  if (right.role == ResultRole::Gradient) {
    // Masked elements are ties that no nudge breaks.
    const Tensor& input = *differentiated_inputs(case_).at(right.index);
    std::erase_if(differing, [&](std::int64_t i) {
      return !is_finite(input.dtype, input.at(i)) && is_finite(dtype, own.at(i));
    });
  }
  if (differing.empty()) return std::nullopt;
  List seen = case_.last().args;
  seen.push_back(right.value);
  // A kernel's order of summation may be far worse than eager's, but fewer bits leave less room.
  const double rounding = epsilon(coarsest_dtype(case_, dtype));
  Rounding::Method method{.run = [](const Case&) { return ProgramResults(); },
                          .margin = rounding < 1e-6   ? 32.0
                                    : rounding < 1e-2 ? 8.0
                                                      : 2.0,
                          .least_size = 0,
                          .skips_refusals = true};
  // Most differences are so small that no further call is needed.
  if (!Rounding(case_, seen, method).first_unexplained(right, own, differing)) return std::nullopt;
  const Trace steps = trace();
  if ((steps.has_nan && is_integral(dtype)) || steps.has_race) return std::nullopt;
  if (right.role == ResultRole::Gradient && contract_.writes_by_index &&
      contract_.domain->has_repeated_index(case_.last()))
    return std::nullopt;

  if (depends_on_choice_among_ties(right)) return std::nullopt;

  // What a reference does at a tie is its definition, but there it has no one derivative.
  Ties ties = Ties::BrokenAtZeroToo;
  if (right.role != ResultRole::Gradient) {
    ties = is_integral(dtype) || is_at_jump(right, Ties::Broken) ? Ties::Kept : Ties::Broken;
  } else if (!holds_non_finite(own) && is_at_jump(right, ties)) {
    return std::nullopt;
  }
  method.run = [&](const Case& other) {
    const Observation seen = run_reference(other);
    ProgramResults results = seen.accepted() ? results_of(other, seen) : ProgramResults();
    for (ProgramResult& result : results) make_comparable(result, right);
    return results;
  };
  if (ties != Ties::Kept || !steps.is_exact)
    method.nudge = std::bind_front(nudged_inputs, ties, std::cref(contract_));
  const auto found = Rounding(case_, seen, method).first_unexplained(right, own, differing);
  return found ? std::optional(found->element) : std::nullopt;
}

}  // namespace atenfuzz
