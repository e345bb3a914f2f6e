// The `layout` oracle: the result does not depend on strides, offset, lazy signs or origin.
#include <algorithm>

#include "harness/case/write_json.hpp"
#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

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
  const Observation& own = trial.outcome();
  if (!own.accepted() || !equivalent.outcome.accepted() || equivalent.outcome.damage) return;
  for (const auto& [name, updated] : equivalent.outcome.rewritten) {
    const Value* given = trial.test_case.find(name);
    if (given == nullptr || !given->is<Tensor>() || own.rewritten.contains(name) ||
        given->as<Tensor>().may_share_storage() || !differs_clearly(given->as<Tensor>(), updated) ||
        why_values_may_differ(trial.test_case, updated.dtype)) {
      continue;
    }
    const bool is_lazy = given->as<Tensor>().neg;
    trial.report({.symptom = "lost-update",
                  .site = is_lazy ? "running statistics are updated through a lazy negation"
                                  : "running statistics are updated whatever their strides",
                  .detail = fmt::format("{} is left as it was, but is updated {}", name,
                                        equivalent.description),
                  .expected = {{"outcome", "an update"},
                               {"updated", name},
                               {"calls", Json::array({to_json(equivalent.calls.front())})}},
                  .actual = to_json(own)});
  }
}

void check_layout(Trial& trial) {
  if (std::ranges::all_of(tensors_in(trial.test_case.args), &Tensor::is_plain) ||
      asks_for_a_layout(trial.outcome())) {
    return;
  }
  if (has_overlapping_write(trial.test_case)) return trial.exempt(Exemption::OverlappingWrite);

  Equivalent equivalent{.rule = "the result does not depend on the layout",
                        .description = "with new, contiguous tensors"};
  Case& plain = equivalent.calls.emplace_back(trial.test_case);
  for_each_tensor(plain.args, [](Tensor& tensor) { tensor = with_plain_layout(tensor); });
  equivalent.outcome = trial.run(plain);
  if (asks_for_a_layout(equivalent.outcome)) return trial.skip();
  compare_with_equivalent(trial, equivalent);
  check_updates(trial, equivalent);
}

}  // namespace

Oracle layout_oracle(const Schema& schema, const OracleContext& /*context*/) {
  return reads_strides(schema) ? Oracle() : check_layout;
}

}  // namespace atenfuzz
