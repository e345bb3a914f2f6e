// The `backward` oracle: an accepted call can be differentiated, and its gradient is right.
#include <algorithm>

#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/finite_differences.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

std::string has_gradient(const Violation& violation, const Script& script) {
  const std::size_t input = required(violation.actual.input, "input");
  const std::int64_t position = required(violation.actual.element, "element");
  if (input >= script.inputs.size()) throw Error("its case has no input {} with a gradient", input);
  const auto& [variable, shape] = script.inputs[input];
  const std::string computed = script.element("gradient", shape, position);
  const auto move = [&](std::string_view step) {
    const std::string element =
        script.element(variable + script.choose(".data", ".data()"), shape, position);
    return fmt::format("{} += {}{}\n", element, step, script.choose("", ";")) + script.run();
  };
  return script.unless_rejected(
      script.run() + script.backward(true),
      script.assign("gradient", fmt::format("computed[{}]", input)) + move("1e-6") +
          script.assign("above", "weighted_sum(result)") + move("-2e-6") +
          script.assign("slope", "(above - weighted_sum(result)) / 2e-6") +
          script.assign(
              "got", script.choose(
                         fmt::format("0.0 if gradient is None else {}.item().real", computed),
                         fmt::format("gradient.defined() ? {}.item().toComplexDouble().real() : 0",
                                     computed))) +
          script.choose(
              R"(assert math.isclose(got, slope, rel_tol=1e-2, abs_tol=1e-3), f"the gradient is {got}, not {slope}")",
              script.expect("std::abs(got - slope) <= 1e-2 * std::max(0.1, std::abs(slope))",
                            "the gradient is not the slope")));
}

std::string differentiates(const Violation& /*violation*/, const Script& script) {
  return script.unless_rejected(script.run(),
                                script.comment("This should return.") + script.backward());
}

std::string is_connected(const Violation& /*violation*/, const Script& script) {
  return script.of_result(
      script.expect(script.choose("differentiable(result)", "!differentiable(result).empty()"),
                    "the result is cut off from the graph"));
}

const Symptom kWrongGradient{.name = "gradient", .check = has_gradient, .is_in_values = true};
const Symptom kBackwardFails{
    .name = "backward-fails", .check = differentiates, .harm = Harm::Error};
const Symptom kDetached{.name = "detached", .check = is_connected};

bool gradient_is_derivative(const Case& test_case) {
  const Schema& schema = *test_case.schema;
  if (has_large_argument(test_case) || schema.is(Trait::LeavesUnwritten)) return false;
  if (schema.is(Trait::ReadsStrides) && !schema.is(Trait::SetsStrides)) return false;
  if (schema.is(Trait::OtherGradient)) return false;
  const auto is_given = [&](std::string_view name, const List& usual) {
    const Value* value = test_case.find(name);
    return value != nullptr && !value->is<None>() && std::ranges::count(usual, *value) == 0;
  };
  // torch.polar leaves a negative modulus undefined.
  const Value* modulus = test_case.find("abs");
  for (std::int64_t i = 0;
       modulus != nullptr && modulus->is<Tensor>() && i < modulus->as<Tensor>().numel(); ++i) {
    if (modulus->as<Tensor>().at(i).real <= 0) return false;
  }
  return !is_given("hermitian", {false}) && !is_given("scale_grad_by_freq", {false}) &&
         !is_given("padding_idx", {std::int64_t{-1}}) &&
         !is_given("reduction", {std::int64_t{0}, std::int64_t{1}, std::int64_t{2}});
}

/// Tensor.scatter_ says that it has a backward only where `src` has the shape of `index`.
bool is_documented_gap(const Failure& failure) {
  return contains_any(failure.message, {"Function Scatter"});
}

/// An operator with no autograd kernel gets a stand-in, which warns and passes no gradient back.
bool lacks_derivative(const Observation& outcome) {
  return std::ranges::any_of(outcome.warnings,
                             [](const std::string& warning) {
                               return contains_any(warning,
                                                   {"an autograd kernel was not registered"});
                             }) &&
         std::ranges::any_of(outcome.backward->gradients, &Value::is<None>);
}

/// Asks for the gradients of the first `count` floating tensors.
Case requiring_gradients(Case test_case, std::size_t count) {
  for_each_tensor(test_case.args, [&](Tensor& tensor) {
    tensor.requires_grad = !is_integral(tensor.dtype) && count > 0;
    if (tensor.requires_grad) --count;
  });
  return test_case;
}

/// `.sum().backward()` fails on a result that is cut off from the graph.
void check_connected(Trial& trial, const Case& test_case, const Observation& outcome) {
  trial.skip(Skipped::Values);
  if (edge_class(test_case) != EdgeClass::Empty) return;
  Case filled = test_case;
  for_each_tensor(filled.args,
                  [](Tensor& tensor) { tensor = with_elements(with_plain_layout(tensor), 2); });
  const Observation other = trial.run(filled, {.backward = true});
  if (!other.backward || other.backward->gradients.empty() ||
      other.outputs.size() != outcome.outputs.size()) {
    return;
  }
  trial.report(
      {.symptom = kDetached,
       .site = "the result of empty tensors is part of the graph",
       .detail = "no output requires a gradient, though one does once the tensors have elements",
       .expected = {.outcome = "a result that requires a gradient", .calls = {StoredCase(filled)}},
       .actual = outcome_of(outcome)},
      test_case);
}

void check_gradient(Trial& trial, const Case& test_case, const Observation& outcome) {
  if (test_case.schema->is_random) return trial.skip(Skipped::Values);
  const auto wrong = find_wrong_gradient(trial, test_case, outcome);
  if (!wrong) return;
  if (!gradient_is_derivative(test_case)) return trial.skip(Skipped::Values);
  if (const auto exemption = why_values_may_differ(test_case, DType::Float64)) {
    return trial.exempt(*exemption);
  }
  const auto describe = [&](double slope) {
    return Outcome{
        .outcome = "gradient", .input = wrong->input, .element = wrong->element, .slope = slope};
  };
  trial.report({.symptom = kWrongGradient,
                .site = "the gradient agrees with finite differences",
                .detail = fmt::format(
                    "element {} of gradient {} is {:.6g}, but finite differences give {:.6g}",
                    wrong->element, wrong->input, wrong->computed, wrong->measured),
                .expected = describe(wrong->measured),
                .actual = describe(wrong->computed)},
               test_case);
}

void check_backward(Trial& trial) {
  const auto is_float = [](const Tensor* tensor) { return !is_integral(tensor->dtype); };
  const auto inputs = tensors_in(trial.call.args);
  if (trial.observed().damage || std::ranges::none_of(inputs, is_float) ||
      std::ranges::none_of(tensors_in(trial.observed().outputs), is_float)) {
    return trial.skip();
  }
  const bool is_chosen = std::ranges::any_of(inputs, &Tensor::requires_grad);
  Case test_case = is_chosen ? trial.call : requiring_gradients(trial.call, inputs.size());
  Observation outcome = trial.run(test_case, {.backward = true});
  // Some arguments, such as running statistics, may not require a gradient.
  if (!is_chosen && (!outcome.backward || outcome.backward->failure) &&
      std::ranges::count_if(inputs, is_float) > 1) {
    if (!outcome.backward || !outcome.backward->failure->is_accident()) {
      test_case = requiring_gradients(std::move(test_case), 1);
      outcome = trial.run(test_case, {.backward = true});
    }
  }
  if (!outcome.backward || lacks_derivative(outcome)) return trial.skip();
  const auto& failure = outcome.backward->failure;
  if (!failure) {
    return (outcome.backward->gradients.empty() ? check_connected : check_gradient)(
        trial, test_case, outcome);
  }
  if (!failure->is_accident() || is_documented_gap(*failure) || has_large_argument(test_case)) {
    return trial.skip();
  }
  trial.report(
      {.symptom = kBackwardFails,
       .site = failure->site,
       .detail = "the call returns, but its backward fails: " + first_line(failure->message),
       .expected = {"gradients of the inputs' shapes"},
       .actual = outcome_of(*failure)},
      test_case);
}

Judge bind_backward(const Schema& schema, const OracleContext& /*context*/) {
  // Autograd refuses `out=`, and a write to a leaf.
  return schema.writes() ? Judge() : check_backward;
}

}  // namespace

extern const Oracle kBackwardOracle{
    .name = "backward",
    .rule = "an accepted call must give the gradient of what it computes",
    .bind = bind_backward,
    .symptoms = {&kWrongGradient, &kBackwardFails, &kDetached},
    .needs = &TargetInfo::has_gradients};

}  // namespace atenfuzz
