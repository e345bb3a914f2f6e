#include "harness/oracle/gradient.hpp"

#include <algorithm>

#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/finite_differences.hpp"
#include "harness/oracle/gradient_exemptions.hpp"
#include "harness/oracle/numbers.hpp"
#include "harness/oracle/reference.hpp"
#include "harness/oracle/symptom.hpp"
#include "harness/oracle/wrong_gradient.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kAgreesWithSlopes = "the gradient agrees with finite differences";

constexpr std::string_view kStaysFinite = "a gradient that its dtype can hold is finite";

double bound_around(double slope) { return 0.1 * std::max(0.1, std::fabs(slope)); }

struct BrokenRule {
  std::string_view rule;
  std::string_view source;  // of the right value
  std::optional<double> bound;
};

void report_gradient(Trial& trial, const Case& test_case, const WrongGradient& wrong,
                     const BrokenRule& broken) {
  const auto& [input, element, is_imaginary, mirror] = wrong.coordinate;
  Outcome actual{
      .outcome = "gradient", .input = input, .element = element, .imaginary = is_imaginary};
  Outcome expected = actual;
  actual.slope = wrong.computed;
  expected.slope = wrong.expected;
  expected.element = mirror.value_or(element);
  expected.bound = broken.bound;
  trial.report({.symptom = kWrongGradient,
                .site = std::string(broken.rule),
                .detail = fmt::format("{}element {} of gradient {} is {:.6g}, but {} {:.6g}",
                                      is_imaginary ? "the imaginary part of " : "", element, input,
                                      wrong.computed, broken.source, wrong.expected),
                .expected = std::move(expected),
                .actual = std::move(actual)},
               test_case);
}

/// Dropout and its like draw a mask, which the seed keeps the same. Others draw the result itself.
bool draws_its_result(const Call& call) {
  return draws_random_values(call) &&
         std::ranges::none_of(Words{"train", "training", "dropout", "dropout_p"},
                              [&](std::string_view name) { return call.find(name) != nullptr; });
}

/// An earlier call may keep a matrix singular wherever the inputs move, as `expand` does.
bool may_stay_singular(const Case& test_case) {
  const auto later = std::span(test_case.calls).subspan(test_case.calls.size() > 1 ? 1 : 0);
  return test_case.is_program() &&
         std::ranges::any_of(later, [](const Call& it) { return it.schema->is(Trait::Solver); });
}

/// Then the slopes are those of another function, and the fault is the `reference` oracle's.
bool is_forward_wrong(Trial& trial, const Case& test_case) {
  if (test_case.is_program()) return ask_reference(trial, trial.observed()).violation.has_value();
  return ask_reference(trial, test_case.last()).violation ||
         ask_reference(trial, nearby(test_case).last()).violation;
}

// ---- In double precision

/// False if the gradient is wrong, or need not be right.
bool check_slopes(Trial& trial, const Case& test_case, const Observation& observed) {
  const auto wrong = find_wrong_gradient(trial, test_case, observed);
  if (!wrong) return true;
  if (!must_be_derivative(trial, test_case, observed)) return false;
  if (may_stay_singular(test_case) || is_forward_wrong(trial, test_case)) {
    trial.skip(Skipped::Values);
    return false;
  }
  BrokenRule broken{kAgreesWithSlopes, "finite differences give"};
  if (wrong->extent == WrongGradient::Extent::AtThisPoint)
    broken.rule = "the gradient is right at a special point where the function is smooth";
  if (wrong->extent == WrongGradient::Extent::AtAKink) {
    broken = {"the gradient at a kink is the one that autograd's rules choose",
              wrong->allowance > 0 ? "the slopes on its two sides are around"
                                   : "the one of least norm is",
              wrong->allowance + 1e-3};
  }
  if (wrong->extent == WrongGradient::Extent::AtInfinity) {
    broken = {"the gradient at an infinite input is its limit", "as the input grows it tends to",
              1e-2 * std::fabs(wrong->expected)};
  }
  if (wrong->extent == WrongGradient::Extent::AtAnExtreme)
    broken = {kStaysFinite, "finite differences give", bound_around(wrong->expected)};
  report_gradient(trial, test_case, *wrong, broken);
  return false;
}

// ---- In any other precision

/// The first element that differs by more than this share of the tensor's greatest, or of `unit`.
std::optional<std::int64_t> first_gross_difference(const Value& value, const Value& precise_value,
                                                   double share, double unit) {
  const auto* tensor = value.get_if<Tensor>();
  const auto* precise = precise_value.get_if<Tensor>();
  if (tensor == nullptr || precise == nullptr || tensor->shape != precise->shape)
    return std::nullopt;
  for (std::int64_t i = 0; i < precise->numel(); ++i) {
    if (is_finite(precise->dtype, precise->at(i)))
      unit = std::max(unit, magnitude(precise->dtype, precise->at(i)));
  }
  const double bound = is_integral(precise->dtype) ? 0 : share * unit;
  for (std::int64_t i = 0; i < precise->numel(); ++i) {
    if (distance(precise->dtype, tensor->at(i), precise->at(i)) > bound) return i;
  }
  return std::nullopt;
}

/// How far rounding moves any element of a gradient: as far as a tiny change of the inputs does.
double gradient_noise(Trial& trial, const Call& call, std::size_t input, DType coarsest) {
  constexpr int kNudges = 6;
  constexpr double kMargin = 8;
  std::optional<Tensor> first;
  double noise = 0;
  for (int pattern = 0; pattern < kNudges; ++pattern) {
    const Observation after =
        trial.run(nudged(call, epsilon(coarsest), pattern), {.backward = true});
    const bool has_it = after.backward && input < after.backward->gradients.size();
    const auto* gradient = has_it ? after.backward->gradients[input].get_if<Tensor>() : nullptr;
    if (gradient == nullptr) return INFINITY;
    if (!first) first = *gradient;
    for (std::int64_t i = 0; i < std::min(first->numel(), gradient->numel()); ++i)
      noise = std::max(noise, distance(first->dtype, first->at(i), gradient->at(i)));
  }
  return kMargin * noise;
}

/// Whether the dtype holds each of the call's numbers, Python's too, without leaving its range.
bool numbers_fit(const Call& call, DType dtype) {
  return !any_number(call, [&](DType own, const Number& number) {
    const double size = magnitude(own, number);
    return size != 0 && (size < smallest_normal(dtype) || size > float_format(dtype).largest);
  });
}

/// An elementwise gradient is no sum, so nothing in it has to overflow where the true one does not.
/// True if it has reported one that does.
bool check_finite(Trial& trial, const Case& test_case, const Observation& observed,
                  const Observation& exact, DType coarsest) {
  const auto* output = observed.outputs.front().get_if<Tensor>();
  const List& gradients = observed.backward->gradients;
  if (!test_case.schema().is_elementwise() || output == nullptr) return false;
  for (std::size_t input = 0; input < gradients.size(); ++input) {
    const auto* own = gradients[input].get_if<Tensor>();
    const auto* right = exact.backward->gradients[input].get_if<Tensor>();
    if (own == nullptr || right == nullptr || own->shape != output->shape) continue;
    for (std::int64_t i = 0; i < own->numel(); ++i) {
      const Number wanted = right->at(i);
      const double size = magnitude(right->dtype, wanted);
      // As at an infinite input, a gradient of zero is commonly lost as zero times infinity.
      const bool fits =
          size >= smallest_normal(coarsest) && 16 * size <= float_format(coarsest).largest;
      if (std::isfinite(own->at(i).real) || !fits || !is_finite(output->dtype, output->at(i)))
        continue;
      if (has_non_finite(test_case.last()) || !numbers_fit(test_case.last(), coarsest) ||
          !last_must_be_derivative(trial, test_case, observed))
        return false;
      report_gradient(trial, test_case, {{input, i}, own->at(i).real, wanted.real},
                      {kStaysFinite, "float64 tensors give", bound_around(wanted.real)});
      return true;
    }
  }
  return false;
}

void check_against_double(Trial& trial, const Case& test_case, const Observation& observed) {
  Case precise = in_double_precision(test_case);
  for_each_tensor(precise, [](Tensor& tensor) { tensor = with_plain_layout(tensor); });
  const Observation exact = trial.run(precise, {.backward = true});
  const List& gradients = observed.backward->gradients;
  if (!can_be_measured(precise, exact) || exact.backward->gradients.size() != gradients.size() ||
      exact.outputs.size() != observed.outputs.size()) {
    return trial.skip(Skipped::Values);
  }
  if (!check_slopes(trial, precise, exact)) return;
  // Elements that share memory may or may not share their gradient.
  if (any_tensor(test_case,
                 [](const Tensor& it) { return it.requires_grad && it.may_share_storage(); }))
    return trial.skip(Skipped::Values);

  DType coarsest = coarsest_dtype(test_case.last());
  std::int64_t output_elements = 0;
  for_each_tensor(observed.outputs, [&](const Tensor& output) {
    output_elements += output.numel();
    if (!is_integral(output.dtype) && epsilon(output.dtype) > epsilon(coarsest))
      coarsest = real_dtype(output.dtype);
  });
  if (check_finite(trial, test_case, observed, exact, coarsest)) return;
  const double share = std::max(2e-2, 16 * epsilon(coarsest));
  const double unit = item_size(coarsest) < 4 ? 1 : 0.1;
  for (std::size_t input = 0; input < gradients.size(); ++input) {
    const auto element =
        first_gross_difference(gradients[input], exact.backward->gradients[input], share, unit);
    if (!element) continue;
    trial.skip(Skipped::Values);
    // If the forwards differ, the fault is there, or rounding has taken another branch.
    for (std::size_t i = 0; i < exact.outputs.size(); ++i) {
      if (observed.outputs[i].index() != exact.outputs[i].index() ||
          first_gross_difference(observed.outputs[i], exact.outputs[i], share, unit))
        return;
    }
    if (!last_must_be_derivative(trial, test_case, observed) ||
        test_case.schema().is(Trait::TakesHermitian))
      return;
    if (may_overflow(test_case.last(), coarsest))
      return trial.exempt(Exemption::IntermediateOverflow);

    const auto& right = exact.backward->gradients[input].as<Tensor>();
    const Number got = gradients[input].as<Tensor>().at(*element);
    // A product of three modest numbers can leave float16's range.
    if (coarsest == DType::Float16 && !is_finite(right.dtype, got) &&
        !test_case.schema().is_elementwise())
      return trial.exempt(Exemption::IntermediateOverflow);
    const Number wanted = right.at(*element);
    if (magnitude(right.dtype, wanted) > float_format(coarsest).largest) return;
    const bool is_imaginary =
        !(std::fabs(got.real - wanted.real) >= std::fabs(got.imag - wanted.imag)) &&
        !std::isnan(got.real);
    const WrongGradient wrong{{input, *element, is_imaginary},
                              is_imaginary ? got.imag : got.real,
                              is_imaginary ? wanted.imag : wanted.real};
    // Each term of its sum may have come from an output near one, as that of tanh does.
    const double terms =
        std::ceil(static_cast<double>(output_elements) / static_cast<double>(right.numel()));
    const double bound = std::max({share * std::max(unit, std::fabs(wrong.expected)) / 2,
                                   2 * terms * epsilon(coarsest),
                                   gradient_noise(trial, test_case.last(), input, coarsest)});
    if (!std::isfinite(bound) || std::fabs(wrong.computed - wrong.expected) <= bound) return;
    const std::optional<double> slope = measure_slope(trial, precise, exact, wrong.coordinate);
    if (!slope || !(std::fabs(*slope - wrong.expected) <= bound / 2)) return;
    return report_gradient(trial, test_case, wrong,
                           {kAgreesWithSlopes, "contiguous float64 tensors give", bound});
  }
}

}  // namespace

void check_gradient(Trial& trial, const Case& test_case, const Observation& observed) {
  if (std::ranges::any_of(test_case.calls, draws_its_result))
    return trial.exempt(Exemption::RandomValues);
  // By giving none, a custom operator says that it has no derivative for that tensor.
  if (!test_case.schema().is_aten() && observed.backward &&
      std::ranges::any_of(observed.backward->gradients, &Value::is<None>))
    return trial.skip(Skipped::Values);
  if (can_be_measured(test_case, observed)) {
    check_slopes(trial, test_case, observed);
  } else if (test_case.is_program() || test_case.schema().is(Trait::ReadsStrides) ||
             draws_random_values(test_case.last())) {
    trial.skip(Skipped::Values);
  } else {
    check_against_double(trial, test_case, observed);
  }
}

}  // namespace atenfuzz
