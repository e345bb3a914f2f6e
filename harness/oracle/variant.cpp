// The `variant` oracle: the in-place, `out=` and `_foreach_` forms agree with the functional one.
#include <algorithm>

#include "harness/case/forms.hpp"
#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

std::string does_not_warn(const Violation& /*violation*/, const Script& script) {
  constexpr const char* kPython = R"(# Some releases print the warning without telling Python.
log, stderr = tempfile.TemporaryFile(), os.dup(2)
os.dup2(log.fileno(), 2)
try:
{}finally:
    os.dup2(stderr, 2)
log.seek(0)
)";
  constexpr const char* kCpp = R"(std::ostringstream log;
auto* const before = std::cerr.rdbuf(log.rdbuf());
{}std::cerr.rdbuf(before);
)";
  return script.choose(fmt::format(kPython, indented(script.run_all(), 4)),
                       fmt::format(kCpp, script.run_all())) +
         script.expect(script.choose(R"(b"was resized" not in log.read())",
                                     R"(log.str().find("was resized") == std::string::npos)"),
                       "the operator warns, though `out` has the right shape");
}

const Symptom kResizeWarning{.name = "resize-warning", .check = does_not_warn, .harm = Harm::Error};

constexpr std::string_view kForeach = "_foreach_";

/// How the functional form's outputs fit the tensors that the case writes. Worst first.
enum class Fit : std::uint8_t { Badly, ByResizing, Exactly };

Fit fit_of(const Call& call, const Observation& functional) {
  const List& outputs = functional.outputs;
  const auto is_strided = [](const Placement& placement) {
    return placement.form == Form::Strided;
  };
  if (!std::ranges::all_of(functional.placements, is_strided)) return Fit::Badly;
  Fit fit = Fit::Exactly;
  std::size_t next = 0;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    if (!parameter.written) continue;
    for (const Tensor* destination : tensors_in(call.args[i])) {
      const Tensor* result = next < outputs.size() ? outputs[next++].get_if<Tensor>() : nullptr;
      // How strides affect a destination is the `layout` oracle's question.
      if (result == nullptr || result->dtype != destination->dtype ||
          !destination->has_plain_layout()) {
        return Fit::Badly;
      }
      if (result->shape == destination->shape) continue;
      if (!parameter.is_out() || destination->shape != Shape{0} ||
          destination->origin != Origin::Torch) {
        return Fit::Badly;
      }
      fit = Fit::ByResizing;
    }
  }
  return next == outputs.size() ? fit : Fit::Badly;
}

/// A destination's dtype may choose that of the computation, and so make a call valid.
bool has_one_dtype(const Call& call) {
  const auto tensors = tensors_in(call.args);
  return std::ranges::all_of(tensors,
                             [&](const Tensor* t) { return t->dtype == tensors.front()->dtype; });
}

void check_resize_warning(Trial& trial, const Observation& functional) {
  const auto is_about_resizing = [](const std::string& warning) {
    return contains_any(warning, {"was resized"});
  };
  const auto& warnings = trial.observed().warnings;
  const auto warning = std::ranges::find_if(warnings, is_about_resizing);
  if (warning == warnings.end() || std::ranges::any_of(functional.warnings, is_about_resizing)) {
    return;
  }
  trial.report(
      {.symptom = kResizeWarning,
       .site = "an out= tensor of the right shape is not resized",
       .detail = "out= has the shape of the result, but the call warns: " + first_line(*warning),
       .expected = outcome_of(functional)});
}

void check_written_form(Trial& trial, const Schema& functional) {
  if (trial.has_overlapping_write()) return trial.exempt(Exemption::OverlappingWrite);
  if (writes_under_autograd(trial.call())) return trial.skip();
  const bool is_out = trial.schema().has_out();
  Equivalent equivalent{.rule = is_out ? "the out= form agrees with the functional one"
                                       : "the in-place form agrees with the functional one",
                        .description = "in the functional form"};
  equivalent.observed =
      trial.run(equivalent.calls.emplace_back(as_functional(trial.call(), functional)));
  if (equivalent.observed.accepted()) {
    const Fit fit = fit_of(trial.call(), equivalent.observed);
    if (fit == Fit::Badly) return trial.skip();
    if (fit == Fit::Exactly && is_out) check_resize_warning(trial, equivalent.observed);
  } else if (!has_one_dtype(trial.call())) {
    return trial.skip();
  }
  compare_with_equivalent(trial, equivalent);
}

/// The arguments of the single-tensor operator at one position, unless the lists differ in length.
std::optional<List> arguments_at(const Call& call, std::size_t position) {
  List args;
  for (const Value& value : call.args) {
    const auto* list = value.get_if<List>();
    if (list != nullptr && list->size() != call.args.front().as<List>().size()) {
      return std::nullopt;
    }
    args.push_back(list != nullptr ? (*list)[position] : value);
  }
  return args;
}

void check_foreach(Trial& trial, std::span<const Schema* const> singles) {
  // `_foreach_` operators may ask more of their operands, so only what they return is compared.
  if (!trial.observed().accepted()) return;
  Equivalent equivalent{.rule = "the _foreach_ form agrees with one call for each tensor",
                        .description = "one tensor at a time"};
  for (std::size_t i = 0;
       i < trial.call().args.front().as<List>().size() && equivalent.observed.accepted(); ++i) {
    const auto args = arguments_at(trial.call(), i);
    auto single_call = args ? call_of_any(singles, *args) : std::nullopt;
    if (!single_call) return trial.skip();
    Observation single = trial.run(equivalent.calls.emplace_back(std::move(*single_call)));
    if (single.failure && !has_one_dtype(equivalent.calls.back().last())) {
      trial.exempt(Exemption::ForeachOperands);
      return trial.skip();
    }
    equivalent.observed.failure = std::move(single.failure);
    std::ranges::move(single.outputs, std::back_inserter(equivalent.observed.outputs));
  }
  compare_with_equivalent(trial, equivalent);
}

Judge bind_variant(const Schema& schema, const OracleContext& context) {
  if (schema.is(Trait::LeavesUnwritten)) return {};
  if (const Schema* functional = functional_form(schema, context.catalog)) {
    // Outputs correspond only if the two forms write the same inputs besides their destinations.
    for (std::size_t i = 1; i < schema.parameters.size(); ++i) {
      const Parameter& parameter = schema.parameters[i];
      if (parameter.written && !parameter.is_out() && !functional->parameters[i].written) return {};
    }
    return [functional](Trial& trial) { check_written_form(trial, *functional); };
  }
  if (!schema.name.starts_with(kForeach) || schema.writes() || schema.parameters.empty() ||
      !schema.parameters.front().type.list) {
    return {};
  }
  auto singles = context.catalog.overloads(schema, schema.name.substr(kForeach.size()));
  std::erase_if(singles, [](const Schema* single) {
    return single->writes() || !single->has_kernel || single->returns.size() != 1;
  });
  return [singles](Trial& trial) { check_foreach(trial, singles); };
}

}  // namespace

extern const Oracle kVariantOracle{
    .name = "variant",
    .rule = "in-place, out= and _foreach_ forms must agree with the functional one",
    .bind = bind_variant,
    .symptoms = {&kResizeWarning},
    .equivalent_prefix = "other_"};

}  // namespace atenfuzz
