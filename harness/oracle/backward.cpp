// The `backward` oracle: an accepted call can be differentiated, and its gradient is right.
#include <algorithm>
#include <ranges>

#include "harness/case/program.hpp"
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

bool gradient_is_derivative(const Call& call) {
  const Schema& schema = *call.schema;
  if (has_large_argument(call) || schema.is(Trait::LeavesUnwritten)) return false;
  if (schema.is(Trait::ReadsStrides) && !schema.is(Trait::StridesAreDifferentiable)) return false;
  if (schema.is(Trait::OtherGradient)) return false;
  const auto is_given = [&](std::string_view name, const List& usual) {
    const Value* value = call.find(name);
    return value != nullptr && !value->is<None>() && std::ranges::count(usual, *value) == 0;
  };
  // torch.polar leaves a negative modulus undefined.
  const Value* modulus = call.find("abs");
  for (std::int64_t i = 0;
       modulus != nullptr && modulus->is<Tensor>() && i < modulus->as<Tensor>().numel(); ++i) {
    if (modulus->as<Tensor>().at(i).real <= 0) return false;
  }
  return !is_given("hermitian", {false}) && !is_given("scale_grad_by_freq", {false}) &&
         !is_given("padding_idx", {std::int64_t{-1}}) &&
         !is_given("reduction", {std::int64_t{0}, std::int64_t{1}, std::int64_t{2}});
}

/// Tensor.scatter_ says that it has a backward only where `src` has the shape of `index`. Autograd
/// gives the backward of a write through a view another name.
bool is_documented_gap(const Case& test_case, const Failure& failure) {
  const auto scatters = [](const Call& call) {
    return is_one_of(call.schema->name, {"scatter_", "scatter_add_", "scatter_reduce_"});
  };
  return contains_any(failure.message, {"Function Scatter"}) ||
         (contains_any(failure.message, {"CopySlices"}) &&
          std::ranges::any_of(test_case.calls, scatters));
}

/// Whether autograd undertakes to follow each of the calls. It refuses `out=` and a write to a
/// leaf, and cannot know of storage that is shared or swapped behind its back.
bool is_followed_by_autograd(const Case& test_case) {
  if (test_case.calls.size() == 1) return !test_case.schema().writes();
  const bool writes = std::ranges::any_of(test_case.calls, &Schema::writes, &Call::schema);
  return std::ranges::none_of(test_case.calls, [&](const Call& call) {
    const Schema& schema = *call.schema;
    const bool writes_later_argument =
        std::ranges::any_of(schema.parameters | std::views::drop(1), &Parameter::written);
    return schema.has_out() || writes_later_argument || schema.is(Trait::ReadsStorage) ||
           (writes && schema.is(Trait::MayReturnInput));
  });
}

/// An operator with no autograd kernel gets a stand-in, which warns and passes no gradient back.
bool lacks_derivative(const Observation& observed) {
  return std::ranges::any_of(observed.warnings,
                             [](const std::string& warning) {
                               return contains_any(warning,
                                                   {"an autograd kernel was not registered"});
                             }) &&
         std::ranges::any_of(observed.backward->gradients, &Value::is<None>);
}

/// Asks for the gradients of the first `count` floating tensors.
Case requiring_gradients(Case test_case, std::size_t count) {
  for_each_tensor(test_case, [&](Tensor& tensor) {
    tensor.requires_grad = !is_integral(tensor.dtype) && count > 0;
    if (tensor.requires_grad) --count;
  });
  return test_case;
}

/// `.sum().backward()` fails on a result that is cut off from the graph.
void check_connected(Trial& trial, const Case& test_case, const Observation& observed) {
  trial.skip(Skipped::Values);
  if (edge_class(test_case) != EdgeClass::Empty || test_case.is_program()) return;
  Case filled = test_case;
  for_each_tensor(filled,
                  [](Tensor& tensor) { tensor = with_elements(with_plain_layout(tensor), 2); });
  const Observation other = trial.run(filled, {.backward = true});
  if (!other.backward || other.backward->gradients.empty() ||
      other.outputs.size() != observed.outputs.size()) {
    return;
  }
  trial.report(
      {.symptom = kDetached,
       .site = "the result of empty tensors is part of the graph",
       .detail = "no output requires a gradient, though one does once the tensors have elements",
       .expected = {.outcome = "a result that requires a gradient", .calls = {StoredCase(filled)}},
       .actual = outcome_of(observed)},
      test_case);
}

/// Whether the gradient of the last call must be its derivative. If not, it tells the trial why.
bool last_must_be_derivative(Trial& trial, const Case& test_case, const Observation& observed) {
  const auto last =
      test_case.is_program() ? last_call_of(test_case, observed) : LastCall{test_case.last()};
  // An earlier call may keep a matrix singular wherever the inputs move, as `expand` does.
  const bool may_stay_singular = test_case.calls.size() > 1 && test_case.schema().is(Trait::Solver);
  if (!last || !gradient_is_derivative(last->call) || may_stay_singular) {
    trial.skip(Skipped::Values);
    return false;
  }
  auto exemption = why_values_may_differ(last->call, DType::Float64);
  if (trial.has_overlapping_write() || trial.follows_overlapping_write)
    exemption = Exemption::OverlappingWrite;
  if (exemption) trial.exempt(*exemption);
  return !exemption;
}

/// The same of every call. None may give a floating result that is cut off from the graph, as
/// `detach` does, for a later one to use.
bool must_be_derivative(Trial& trial, const Case& test_case, const Observation& observed) {
  const auto is_cut = [](const Tensor& output) {
    return !is_integral(output.dtype) && !output.requires_grad;
  };
  for (std::size_t count = 1; count < test_case.calls.size(); ++count) {
    const Case earlier = first_calls(test_case, count);
    const Observation seen = trial.run(earlier);
    if (any_tensor(seen.outputs, is_cut)) {
      trial.skip(Skipped::Values);
      return false;
    }
    if (!last_must_be_derivative(trial, earlier, seen)) return false;
  }
  return last_must_be_derivative(trial, test_case, observed);
}

void check_gradient(Trial& trial, const Case& test_case, const Observation& observed) {
  if (std::ranges::any_of(test_case.calls, &Schema::is_random, &Call::schema))
    return trial.skip(Skipped::Values);
  const auto wrong = find_wrong_gradient(trial, test_case, observed);
  if (!wrong || !must_be_derivative(trial, test_case, observed)) return;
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

bool is_float(const Tensor* tensor) { return !is_integral(tensor->dtype); }

void differentiate(Trial& trial, const Case& given) {
  const auto inputs = tensors_in(given);
  const bool is_chosen = std::ranges::any_of(inputs, &Tensor::requires_grad);
  Case test_case = is_chosen ? given : requiring_gradients(given, inputs.size());
  Observation observed = trial.run(test_case, {.backward = true});
  // Some arguments, such as running statistics, may not require a gradient.
  if (!is_chosen && (!observed.backward || observed.backward->failure) &&
      std::ranges::count_if(inputs, is_float) > 1) {
    if (!observed.backward || !observed.backward->failure->is_accident()) {
      test_case = requiring_gradients(std::move(test_case), 1);
      observed = trial.run(test_case, {.backward = true});
    }
  }
  if (!observed.backward || lacks_derivative(observed)) return trial.skip();
  const auto& failure = observed.backward->failure;
  if (!failure) {
    return (observed.backward->gradients.empty() ? check_connected : check_gradient)(
        trial, test_case, observed);
  }
  if (!failure->is_accident() || is_documented_gap(test_case, *failure) ||
      has_large_argument(test_case)) {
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

/// The program, returning also the earlier results whose storage its last call writes.
Case returning_what_is_written(const Trial& trial) {
  Case program = trial.test_case;
  if (!program.returns.empty() || !trial.schema().writes()) return program;
  const Observation& observed = trial.observed();
  const auto is_written = [&](TensorRef ref) {
    return !observed.placements.empty() &&
           observed.placements.front().shares_storage_with(observed.after.find(ref)->placement);
  };
  std::ranges::copy_if(observed.after.references(), std::back_inserter(program.returns),
                       is_written);
  // One for each storage will do: the first is the base of the others.
  program.returns.resize(std::min<std::size_t>(program.returns.size(), 1));
  return normalized(std::move(program));
}

bool can_be_differentiated(const Case& test_case) {
  return is_followed_by_autograd(test_case) && std::ranges::any_of(tensors_in(test_case), is_float);
}

void differentiate_all_calls(Trial& trial) {
  const Case& test_case = trial.test_case;
  if (!can_be_differentiated(test_case)) return trial.skip();
  auto& hits = trial.verdict.hits;
  const std::size_t earlier_hits = hits.size();
  differentiate(trial, returning_what_is_written(trial));
  if (hits.size() == earlier_hits || test_case.calls.size() == 1) return;

  // A wrong gradient passes through the later calls. The first call that has one is at fault.
  std::vector<Hit> of_whole(hits.begin() + static_cast<std::ptrdiff_t>(earlier_hits), hits.end());
  hits.resize(earlier_hits);
  for (std::size_t count = 1; count < test_case.calls.size() && hits.size() == earlier_hits;
       ++count) {
    differentiate(trial, first_calls(test_case, count));
  }
  if (hits.size() == earlier_hits) std::ranges::move(of_whole, std::back_inserter(hits));
}

void check_backward(Trial& trial) {
  if (!trial.observed().accepted() || trial.observed().damage ||
      std::ranges::none_of(tensors_in(trial.observed().outputs), is_float)) {
    return trial.skip();
  }
  if (trial.test_case.calls.size() == 1 || !trial.stands_alone())
    return differentiate_all_calls(trial);

  // The earlier calls may cut the graph, or keep the whole from being measured.
  const Case alone(trial.call());
  if (!can_be_differentiated(alone)) return differentiate_all_calls(trial);
  const std::size_t earlier_hits = trial.verdict.hits.size();
  differentiate(trial, alone);
  if (trial.verdict.hits.size() > earlier_hits) return;
  const Skipped skipped_alone = std::exchange(trial.verdict.skipped, Skipped::Nothing);
  differentiate_all_calls(trial);
  trial.verdict.skipped = std::min(trial.verdict.skipped, skipped_alone);
}

Judge bind_backward(const Schema& /*schema*/, const OracleContext& /*context*/) {
  return check_backward;
}

}  // namespace

extern const Oracle kBackwardOracle{
    .name = "backward",
    .rule = "an accepted call must give the gradient of what it computes",
    .bind = bind_backward,
    .symptoms = {&kWrongGradient, &kBackwardFails, &kDetached},
    .needs = &TargetInfo::has_gradients,
    .judges_in_place = true};

}  // namespace atenfuzz
