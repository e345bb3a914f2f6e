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

/// A destination of another shape must be resized, which storage from NumPy cannot be.
bool must_resize_borrowed_storage(const Call& call, const Observation& plain) {
  std::size_t output = 0;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (!call.schema->parameters[i].written) continue;
    for (const Tensor* destination : tensors_in(call.args[i])) {
      const Tensor* owner =
          destination->is_alias() ? call.find_tensor(destination->alias) : destination;
      const auto* result =
          output < plain.outputs.size() ? plain.outputs[output++].get_if<Tensor>() : nullptr;
      if (owner->origin == Origin::NumPy &&
          (result == nullptr || result->shape != destination->shape))
        return true;
    }
  }
  return false;
}

/// The fallback for lazy signs says that it can write one tensor, and none in a list.
bool writes_too_many_lazy_tensors(const Call& call) {
  int lazy = 0;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    for_each_tensor(call.args[i], [&](const Tensor& tensor) {
      if (parameter.written && (tensor.conj || tensor.neg)) lazy += parameter.type.list ? 2 : 1;
    });
  }
  return lazy > 1;
}

/// Why the call may be rejected in one of the two layouts alone. We cannot know which of a user's
/// operators ask for a layout, so any check of theirs may be for that.
std::optional<Exemption> why_a_layout_may_be_refused(const Trial& trial, const Observation& plain) {
  const Observation& own = trial.observed();
  if (own.accepted() == plain.accepted()) return std::nullopt;
  if (plain.accepted() && must_resize_borrowed_storage(trial.call(), plain))
    return Exemption::BorrowedStorage;
  const Schema& schema = trial.schema();
  const bool may_check = schema.is(Trait::NeedsLayout) ||
                         writes_too_many_lazy_tensors(trial.call()) ||
                         (!schema.is_aten() && own.failure);
  return may_check && !(own.failure ? own : plain).failure->is_accident()
             ? std::optional(Exemption::DeliberateCheck)
             : std::nullopt;
}

/// An error that says a dtype is unsupported is a fault if that dtype works in another layout.
void check_support(Trial& trial, const Equivalent& equivalent) {
  const auto& failure = trial.observed().failure;
  if (!failure || failure->kind != Failure::Kind::Unsupported || failure->type.empty() ||
      !equivalent.observed.accepted() || kind_of(trial.context.target) == "exec") {
    return;
  }
  // A lazy sign takes a kernel of its own, and the rare dtypes have few kernels.
  const auto needs_another_kernel = [](const Tensor& it) {
    return it.conj || it.neg || !is_computed(it.dtype);
  };
  if (any_tensor(trial.call(), needs_another_kernel) || may_overflow_an_index(trial.call())) return;
  Outcome expected = outcome_of(equivalent.observed);
  expected.calls.emplace_back(equivalent.calls.front());
  trial.report({.symptom = kRejectsValid,
                .site = std::string(equivalent.rule),
                .detail = fmt::format("the call is rejected ({}), but returns {}",
                                      first_line(failure->message), equivalent.description),
                .expected = std::move(expected)});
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
        why_values_may_vary(trial.call(), updated.dtype)) {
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
  if (std::ranges::all_of(tensors_in(trial.call().args), &Tensor::is_plain)) return;
  if (trial.has_overlapping_write()) return trial.exempt(Exemption::OverlappingWrite);

  Equivalent equivalent{.rule = "the result does not depend on the layout",
                        .description = "with new, contiguous tensors",
                        .is_same_overload = true};
  Case& plain = equivalent.calls.emplace_back(trial.call());
  for_each_tensor(plain, [](Tensor& tensor) { tensor = with_plain_layout(tensor); });
  equivalent.observed = trial.run(plain);
  if (const auto exemption = why_a_layout_may_be_refused(trial, equivalent.observed)) {
    trial.exempt(*exemption);
    return trial.skip();
  }
  check_support(trial, equivalent);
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
