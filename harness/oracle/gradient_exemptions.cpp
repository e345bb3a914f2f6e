#include "harness/oracle/gradient_exemptions.hpp"

#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/numbers.hpp"

namespace atenfuzz {
namespace {

bool gradient_is_derivative(const Call& call) {
  const Schema& schema = *call.schema;
  if (schema.is(Trait::LeavesUnwritten) || schema.is(Trait::OtherGradient)) return false;
  if (schema.is(Trait::ReadsStrides) && !schema.is(Trait::StridesAreDifferentiable)) return false;
  const auto is_given = [&](std::string_view name, const List& usual) {
    const Value* value = call.find(name);
    return value != nullptr && !value->is<None>() && std::ranges::count(usual, *value) == 0;
  };
  // torch.polar leaves a negative modulus undefined.
  const Tensor* modulus = call.find_tensor("abs");
  if (modulus != nullptr &&
      any_element(*modulus, [](DType, const Number& it) { return it.real <= 0; }))
    return false;
  return !is_given("hermitian", {false}) && !is_given("scale_grad_by_freq", {false}) &&
         !is_given("padding_idx", {std::int64_t{-1}}) &&
         !is_given("reduction", {std::int64_t{0}, std::int64_t{1}, std::int64_t{2}});
}

/// Whether the call before the last has cut out the triangle that the last one reads.
bool is_given_a_triangle(const Case& program) {
  if (program.calls.size() < 2) return false;
  const Call& cut = program.calls[program.calls.size() - 2];
  const Call& last = program.last();
  const bool is_upper = last.args.back() == Value(true);
  return cut.schema->name == (is_upper ? "triu" : "tril") &&
         cut.args[1] == Value(std::int64_t{0}) &&
         last.args[last.args.size() - 2] ==
             Value(TensorRef{static_cast<std::int32_t>(program.calls.size() - 2)});
}

}  // namespace

bool last_must_be_derivative(Trial& trial, const Case& test_case, const Observation& observed) {
  const std::optional<Call> last = call_as_made(test_case, observed);
  if (!last || !gradient_is_derivative(*last) ||
      (test_case.schema().is(Trait::TakesTriangle) && !is_given_a_triangle(test_case))) {
    trial.skip(Skipped::Values);
    return false;
  }
  std::optional<Exemption> exemption = why_crash_is_allowed(*last);
  // Elsewhere, an infinity meets a zero in one formula of the gradient and not in another.
  const bool takes_infinities =
      last->schema->is_elementwise() || last->schema->is(Trait::TakesLogarithms);
  if (!exemption && (takes_infinities ? any_number(*last, is_nan) : has_non_finite(*last)))
    exemption = Exemption::EvaluationOrder;
  if (has_competing_writes(*last)) exemption = Exemption::RepeatedIndices;
  if (trial.has_overlapping_write() || trial.follows_overlapping_write)
    exemption = Exemption::OverlappingWrite;
  if (exemption) trial.exempt(*exemption);
  return !exemption;
}

bool must_be_derivative(Trial& trial, const Case& test_case, const Observation& observed) {
  const auto is_cut = [](const Tensor& output) {
    return !is_integral(output.dtype) && !output.requires_grad;
  };
  for (std::size_t count = 1; count < test_case.calls.size(); ++count) {
    const Case earlier = first_calls(test_case, count);
    const Observation seen = trial.run(earlier);
    // A step in a program's input would not keep such a call's matrix Hermitian.
    if (any_tensor(seen.outputs, is_cut) || earlier.schema().is(Trait::TakesHermitian)) {
      trial.skip(Skipped::Values);
      return false;
    }
    if (!last_must_be_derivative(trial, earlier, seen)) return false;
  }
  return last_must_be_derivative(trial, test_case, observed);
}

}  // namespace atenfuzz
