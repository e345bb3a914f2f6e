// The `dense` oracle: a call on sparse, quantized or nested tensors agrees with the same call on
// dense ones, and a sparse result is well formed.
#include <algorithm>
#include <cmath>

#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/numbers.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/tolerance.hpp"

namespace atenfuzz {
namespace {

std::string is_well_formed(const Violation& violation, const Script& script) {
  // Reading a sparse output checks it first.
  const std::string read = script.assign(
      "got", script.output(required(violation.expected.output, "output"), violation.actual));
  return script.of_result(script.attempt(
      read, script.expect(script.choose("False", "false"), "the sparse result is malformed")));
}

/// The indices may be memory that nothing wrote, and guarded memory is never zeros by luck.
const Symptom kMalformed{.name = "malformed",
                         .check = is_well_formed,
                         .precaution = Precaution::GuardBehind,
                         .rule = "the indices of a sparse result must fit it",
                         .fault = "gives a malformed tensor"};

bool is_sparse(Form form) { return form == Form::Coo || form == Form::Compressed; }

/// Whether the operator gives the same values for tensors of this form as for dense ones.
bool must_agree(const Trial& trial, Form form) {
  const Schema& schema = trial.schema();
  if (draws_random_values(trial.call()) || schema.is(Trait::LeavesUnwritten) ||
      schema.is(Trait::ReadsStructure) || schema.is(Trait::ReadsStrides))
    return false;
  const std::vector<Placement> placements = trial.placements_of_arguments();
  const auto tensors = tensors_in(trial.call());
  switch (form) {
    case Form::Quantized:
      // A destination would round the values to its own scale, and a dtype is the stored one.
      return !schema.writes() && schema.name != "to" &&
             std::ranges::none_of(trial.call().args, &Value::is<DType>) &&
             (schema.is(Trait::KeepsQuantizedValues) ||
              std::ranges::any_of(schema.parameters, &Parameter::is_aliased));
    case Form::Ragged:
      // Its components are read one after another, which only an operator on single elements
      // ignores.
      for (std::size_t i = 0; i < tensors.size(); ++i) {
        if (placements[i].form != Form::Ragged && tensors[i]->rank() > 0) return false;
      }
      return schema.is_pointwise;
    default: return std::ranges::count(placements, Form::Ragged, &Placement::form) == 0;
  }
}

/// Where the dense result is not finite, expects what the sparse one has: zero for an element that
/// is not stored, or any value that is not finite for one that is stored in several parts.
void allow_unstored_zeros(Trial& trial, List& dense_outputs) {
  const List& outputs = trial.observed().outputs;
  for (std::size_t i = 0; i < std::min(outputs.size(), dense_outputs.size()); ++i) {
    const auto* own = outputs[i].get_if<Tensor>();
    auto* dense = dense_outputs[i].get_if<Tensor>();
    if (own == nullptr || dense == nullptr || own->shape != dense->shape) continue;
    for (std::int64_t at = 0; at < own->numel(); ++at) {
      const double size = magnitude(own->dtype, own->at(at));
      if ((size != 0 && std::isfinite(size)) ||
          std::isfinite(magnitude(dense->dtype, dense->at(at))))
        continue;
      dense->set(at, own->at(at));
      trial.exempt(Exemption::UnstoredZeros);
    }
  }
}

void check_indices(Trial& trial) {
  const auto& placements = trial.observed().placements;
  const auto malformed = std::ranges::find(placements, Form::Malformed, &Placement::form);
  if (malformed == placements.end() || trial.schema().is(Trait::TrustsIndices) ||
      trial.schema().is(Trait::LeavesUnwritten))
    return;
  const std::size_t output = malformed - placements.begin();
  trial.report(
      {.symptom = kMalformed,
       .site = "a sparse result is well formed",
       .detail = fmt::format("output {} is a sparse tensor whose indices do not fit it", output),
       .expected = {.outcome = "a well-formed sparse tensor", .output = output}});
}

void check_dense(Trial& trial, const Schema* clone) {
  const Observation& observed = trial.observed();
  const bool converts = trial.schema().is(Trait::Converts) && clone != nullptr;
  if (!observed.accepted() || (trial.form() == Form::Strided && !converts)) return trial.skip();
  check_indices(trial);
  const Form form =
      converts && !observed.placements.empty() ? observed.placements.front().form : trial.form();
  if (form == Form::Strided || form == Form::Malformed || !must_agree(trial, form))
    return trial.skip();
  if (trial.has_overlapping_write()) return trial.exempt(Exemption::OverlappingWrite);
  // The dense copy is made by `to_dense`, which turns both parts of such a number into NaN.
  const auto is_misread = [](const Tensor& it) {
    return is_complex(it.dtype) && holds_non_finite(it);
  };
  if (!converts && is_sparse(form) && any_tensor(trial.call(), is_misread)) return trial.skip();

  const std::string rule = fmt::format("a {} tensor gives what a dense one does",
                                       name(form == Form::Ragged ? Form::Nested : form));
  Equivalent dense{.rule = rule, .description = "with dense tensors", .is_other_kernel = true};
  Case& on_dense = dense.calls.emplace_back(
      converts ? Call{clone, {trial.call().args.front(), None{}}} : trial.call());
  for_each_tensor(on_dense, [](Tensor& tensor) { tensor = with_plain_layout(tensor); });
  dense.observed = trial.run(on_dense);
  // Neither need take every call that the other does.
  if (!dense.observed.accepted()) return trial.skip();
  // A window that holds only padding has the maximum -inf, which no quantized tensor can hold.
  if (form == Form::Quantized && any_tensor(dense.observed.outputs, holds_non_finite))
    return trial.skip();
  if (is_sparse(form)) allow_unstored_zeros(trial, dense.observed.outputs);
  compare_with_equivalent(trial, dense);
}

Judge bind_dense(const Schema& /*schema*/, const OracleContext& context) {
  return [clone = context.catalog.find("aten::clone")](Trial& trial) { check_dense(trial, clone); };
}

}  // namespace

extern const Oracle kDenseOracle{
    .name = "dense",
    .rule =
        "a sparse, quantized or nested tensor must give what a dense one of the same values does",
    .bind = bind_dense,
    .symptoms = {&kMalformed},
    .needs = &TargetInfo::tells_placements,
    .equivalent_prefix = "dense_",
    .judges_in_place = true};

}  // namespace atenfuzz
