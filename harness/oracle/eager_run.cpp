#include "harness/oracle/eager_run.hpp"

#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/numbers.hpp"

namespace atenfuzz {
namespace {

/// As an eager call's are: the arguments that it wrote, and then whatever else it returned.
std::optional<List> outputs_of_one_call(const Case& program, const Observation& compiled) {
  const Schema& schema = program.schema();
  if (schema.writes() && compiled.after.rows.empty()) return std::nullopt;
  List outputs;
  for (std::size_t i = 0; i < schema.parameters.size(); ++i) {
    if (!schema.parameters[i].written) continue;
    for_each<TensorRef>(program.last().args[i], [&](TensorRef ref) {
      outputs.push_back(compiled.after.rows.front().at(ref.index).value);
    });
  }
  for (std::size_t i = 0; i < compiled.outputs.size(); ++i) {
    if (i >= schema.returns.size() || !schema.returns[i].written)
      outputs.push_back(compiled.outputs[i]);
  }
  return outputs;
}

/// A compiler chooses the layout of whatever a program does not take or return.
bool sees_layout_of_result(const Call& call) {
  bool takes_result = false;
  for_each<TensorRef>(call, [&](TensorRef ref) { takes_result |= !ref.is_input(); });
  return takes_result && call.schema->is(Trait::ReadsStrides);
}

bool is_unreadable(const ObservedTensor& result) {
  return result.value.is<std::string>() || result.placement.form != Form::Strided;
}

}  // namespace

EagerRun::EagerRun(Case test_case, bool may_differentiate, const OracleContext& context,
                   const Caller& caller)
    : test_case(std::move(test_case)),
      context(context),
      on_eager_([&caller](const Case& called, CallOptions options, std::string_view oracle) {
        options.on_second = true;
        return caller(called, options, oracle);
      }) {
  const Case& program = this->test_case;
  const bool wants_backward = may_differentiate && any_tensor(program, &Tensor::requires_grad);
  observed = on_eager_(with_inputs_hoisted(program), {.backward = wants_backward}, "against");
  if (!observed.accepted()) return;
  is_differentiated =
      observed.backward && !observed.backward->failure && !observed.backward->gradients.empty();
  // A compiler traces the backward at once, and so fails where eager's would have later.
  if (observed.backward && observed.backward->failure) {
    observed = unsupported("eager cannot differentiate it");
    return;
  }
  if (!is_differentiated) observed.backward.reset();
  results = results_of(program, observed);

  bool is_usable = std::ranges::none_of(results, is_unreadable);
  for (std::size_t count = 1; is_usable && count < program.calls.size(); ++count) {
    const Case so_far = first_calls(program, count);
    const reference::Overload overload = find_reference(so_far.schema(), context.backend);
    Trial trial(so_far, context, on_eager_, overload);
    is_usable = note(trial, false);
  }
  reference_ = find_reference(program.schema(), context.backend);
  if (is_usable && note(last_call_.emplace(program, context, on_eager_, reference_), true)) return;
  observed = unsupported("what it does in eager mode is not defined, or cannot be read");
}

void EagerRun::note_answer(const reference::Outputs& outputs, std::set<std::size_t>& auxiliary) {
  using Kind = reference::Expectation::Kind;
  if (outputs.may_reject) acceptance = outputs.may_reject;
  for (std::size_t i = 0; i < outputs.tensors.size(); ++i) {
    if (outputs.tensors[i].is_auxiliary) auxiliary.insert(i);
    for (const reference::Expectation& element : outputs.tensors[i].elements) {
      if (element.kind == Kind::Unspecified) values = element.exemption;
      if (element.kind == Kind::Checked) values = Exemption::TiedIndices;
    }
  }
}

bool EagerRun::note(Trial& trial, bool is_last) {
  if (!trial.observed().accepted() || !trial.has_call() || trial.form() != Form::Strided ||
      has_short_list(trial.call()))
    return false;
  const Call& call = trial.call();
  const List& outputs = trial.observed().outputs;
  if (trial.has_overlapping_write()) whole_program = Exemption::OverlappingWrite;
  if (sees_layout_of_result(trial.test_case.last())) whole_program = Exemption::SurroundingStorage;
  if (const auto exemption = why_crash_is_allowed(call)) whole_program = exemption;

  std::set<std::size_t> auxiliary;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (i + workspace_outputs(*call.schema) >= outputs.size() ||
        holds_saved_factors(*call.schema, i))
      auxiliary.insert(i);
  }
  const reference::Answer* answer = trial.answer();
  if (answer != nullptr && std::holds_alternative<reference::Rejection>(*answer)) return false;
  if (const auto* open = std::get_if<reference::Unspecified>(answer))
    whole_program = open->exemption;
  const auto* expected = std::get_if<reference::Outputs>(answer);
  if (expected != nullptr) note_answer(*expected, auxiliary);
  for_each_tensor(outputs, [&](const Tensor& output) {
    const auto varies = why_values_may_vary(call, output.dtype);
    if (varies && (expected == nullptr || draws_random_values(call))) values = varies;
    if (const auto differs = why_formulas_may_differ(call, output.dtype)) finiteness = differs;
  });
  if (expected == nullptr && call.schema->is(Trait::ChoosesBasis)) values = Exemption::TiedIndices;
  if (has_non_finite(call)) gradients = Exemption::EvaluationOrder;

  if (!auxiliary.empty() && (!is_last || !test_case.returns.empty()))
    whole_program = Exemption::AuxiliaryOutput;
  auxiliary_outputs = std::move(auxiliary);
  // Later calls would pass on what is open, even into their shapes.
  if (!is_last && values) whole_program = values;
  return !whole_program;
}

ProgramResults EagerRun::run_other(const Case& other) const {
  const Observation seen =
      on_eager_(with_inputs_hoisted(other), {.backward = is_differentiated}, "against");
  return seen.accepted() ? results_of(other, seen) : ProgramResults();
}

std::optional<EagerRun::Opinions> EagerRun::ask_reference_about(const Observation& compiled) {
  if (test_case.calls.size() > 1) return std::nullopt;
  std::optional<List> outputs = outputs_of_one_call(with_inputs_hoisted(test_case), compiled);
  if (!outputs) return std::nullopt;
  Opinions opinions{ask_reference(*last_call_, Observation{.outputs = std::move(*outputs)}),
                    ask_reference(*last_call_, last_call_->observed())};
  if (!opinions.of_compiled.compared || !opinions.of_eager.compared) return std::nullopt;
  return opinions;
}

}  // namespace atenfuzz
