// The `backward` oracle: an accepted call can be differentiated, and its gradient is right.
#include <algorithm>

#include "harness/case/write_json.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/finite_differences.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

/// Operators whose gradient is not meant to be the derivative of their result in every direction.
constexpr std::string_view kOtherGradient =
    // A straight-through estimate, or a marker for PyTorch's own tests.
    "*fake_quant* *_fq_helper* _test_* "
    // That of a function of Hermitian matrices, or of normalised log-probabilities.
    "*eigh *eigvalsh symeig *cholesky* *sqrth *ctc_loss "
    // That of a loss which does not depend on the phase or the basis of the vectors.
    "*svd *eig "
    // That at a constant rank, with no singular value cut off.
    "*lstsq *pinv pinverse "
    // That of a function whose saved arguments move with its input.
    "*_backward* "
    // That of a staircase, whose steps may be finer than any difference.
    "*round";

bool gradient_is_derivative(const Case& test_case) {
  const Schema& schema = *test_case.schema;
  if (has_large_argument(test_case) || leaves_contents_unspecified(schema)) return false;
  if (reads_strides(schema) && !schema.name.starts_with("as_strided")) return false;
  if (schema.is_aten() && matches_any_glob(schema.name, kOtherGradient)) return false;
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
  for_each_tensor(filled.args, [](Tensor& tensor) {
    Shape shape = tensor.shape;
    std::ranges::replace(shape, 0, 2);
    tensor = with_shape(with_plain_layout(tensor), std::move(shape));
  });
  const Observation other = trial.run(filled, {.backward = true});
  if (!other.backward || other.backward->gradients.empty() ||
      other.outputs.size() != outcome.outputs.size()) {
    return;
  }
  trial.report(
      {.symptom = "detached",
       .site = "the result of empty tensors is part of the graph",
       .detail = "no output requires a gradient, though one does once the tensors have elements",
       .expected = {{"outcome", "a result that requires a gradient"},
                    {"calls", Json::array({to_json(filled)})}},
       .actual = to_json(outcome),
       .test_case = test_case});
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
    return Json{{"outcome", "gradient"},
                {"input", wrong->input},
                {"element", wrong->element},
                {"slope", real_to_json(slope)}};
  };
  trial.report({.symptom = "gradient",
                .site = "the gradient agrees with finite differences",
                .detail = fmt::format(
                    "element {} of gradient {} is {:.6g}, but finite differences give {:.6g}",
                    wrong->element, wrong->input, wrong->computed, wrong->measured),
                .expected = describe(wrong->measured),
                .actual = describe(wrong->computed),
                .test_case = test_case});
}

void check_backward(Trial& trial) {
  const auto is_float = [](const Tensor* tensor) { return !is_integral(tensor->dtype); };
  const auto inputs = tensors_in(trial.test_case.args);
  if (trial.outcome().damage || std::ranges::none_of(inputs, is_float) ||
      std::ranges::none_of(tensors_in(trial.outcome().outputs), is_float)) {
    return trial.skip();
  }
  const bool is_chosen = std::ranges::any_of(inputs, &Tensor::requires_grad);
  Case test_case =
      is_chosen ? trial.test_case : requiring_gradients(trial.test_case, inputs.size());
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
      {.symptom = "backward-fails",
       .site = failure->site,
       .detail = "the call returns, but its backward fails: " + first_line(failure->message),
       .expected = {{"outcome", "gradients of the inputs' shapes"}},
       .actual = to_json(Observation{.failure = failure}),
       .test_case = test_case});
}

}  // namespace

Oracle backward_oracle(const Schema& schema, const OracleContext& /*context*/) {
  // Autograd refuses `out=`, and a write to a leaf.
  return schema.writes() ? Oracle() : check_backward;
}

}  // namespace atenfuzz
