// The `layout` oracle: the result does not depend on strides, offset, lazy signs or origin.
#include <algorithm>

#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

std::string updates(const Violation& violation, const Script& script) {
  const std::string contents = script.contents(script.argument(violation.expected.updated));
  return script.assign("before", contents) +
         script.of_result(script.expect(contents + " != before", "the update is lost"));
}

const Symptom kLostUpdate{.name = "lost-update", .check = updates, .is_in_values = true};

/// An operator may ask for a layout, and say so.
bool asks_for_a_layout(const Observation& outcome) {
  return outcome.failure && !outcome.failure->is_accident() &&
         contains_any(lower_case(outcome.failure->message),
                      {"contig", "single memory location", "stride", "resizable", "memory format",
                       "memory_format", "channels last", "conj", "neg bit", "negative bit",
                       "column major", "column-major", "row-major", "row major", "aligned"});
}

bool differs_clearly(const Tensor& before, const Tensor& after) {
  constexpr double kBeyondRounding = 0.05;
  for (std::int64_t i = 0; before.shape == after.shape && i < before.numel(); ++i) {
    const double change = distance(before.dtype, before.at(i), after.at(i));
    if (change > kBeyondRounding * (1 + magnitude(before.dtype, before.at(i)))) return true;
  }
  return false;
}

/// Running statistics are no outputs, so an update that goes to a copy of them shows nowhere else.
void check_updates(Trial& trial, const Equivalent& equivalent) {
  const Observation& own = trial.observed();
  if (!own.accepted() || !equivalent.observed.accepted() || equivalent.observed.damage) return;
  for (const auto& [name, updated] : equivalent.observed.rewritten) {
    const Value* given = trial.call().find(name);
    if (given == nullptr || !given->is<Tensor>() || own.rewritten.contains(name) ||
        given->as<Tensor>().may_share_storage() || !differs_clearly(given->as<Tensor>(), updated) ||
        why_values_may_differ(trial.call(), updated.dtype)) {
      continue;
    }
    const bool is_lazy = given->as<Tensor>().neg;
    trial.report({.symptom = kLostUpdate,
                  .site = is_lazy ? "running statistics are updated through a lazy negation"
                                  : "running statistics are updated whatever their strides",
                  .detail = fmt::format("{} is left as it was, but is updated {}", name,
                                        equivalent.description),
                  .expected = {.outcome = "an update",
                               .updated = name,
                               .calls = {StoredCase(equivalent.calls.front())}}});
  }
}

void check_layout(Trial& trial) {
  if (std::ranges::all_of(tensors_in(trial.call().args), &Tensor::is_plain) ||
      asks_for_a_layout(trial.observed())) {
    return;
  }
  if (trial.has_overlapping_write()) return trial.exempt(Exemption::OverlappingWrite);

  Equivalent equivalent{.rule = "the result does not depend on the layout",
                        .description = "with new, contiguous tensors"};
  Case& plain = equivalent.calls.emplace_back(trial.call());
  for_each_tensor(plain, [](Tensor& tensor) { tensor = with_plain_layout(tensor); });
  equivalent.observed = trial.run(plain);
  if (asks_for_a_layout(equivalent.observed)) return trial.skip();
  compare_with_equivalent(trial, equivalent);
  check_updates(trial, equivalent);
}

Judge bind_layout(const Schema& schema, const OracleContext& /*context*/) {
  return schema.is(Trait::ReadsStrides) ? Judge() : check_layout;
}

}  // namespace

extern const Oracle kLayoutOracle{
    .name = "layout",
    .rule = "the same values in new, contiguous tensors must give the same result",
    .bind = bind_layout,
    .symptoms = {&kLostUpdate},
    .equivalent_prefix = "plain_"};

}  // namespace atenfuzz
