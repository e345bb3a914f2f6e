// The `batch` oracle: an empty batch is treated as any other, and an empty or zero-dim tensor does
// not switch off the check of a dim.
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

/// Whether the reference knows the call and does not reject it. This oracle then has nothing to
/// add.
bool reference_allows(Trial& trial) {
  const reference::Answer* answer = trial.answer();
  return answer != nullptr && !std::holds_alternative<reference::Rejection>(*answer);
}

// ---- Dims

template <class Test>
bool any_dim(const Call& call, const Test& test) {
  const auto passes = [&](const Value& dim) {
    return dim.is<std::int64_t>() && test(dim.as<std::int64_t>());
  };
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Value& value = call.args[i];
    if (!names_dims(call.schema->parameters[i])) continue;
    if (value.is<List>() ? std::ranges::any_of(value.as<List>(), passes) : passes(value)) {
      return true;
    }
  }
  return false;
}

void check_dim(Trial& trial, const Tensor& first) {
  const Call& call = trial.call();
  if (!trial.observed().accepted() || edge_class(call) < EdgeClass::ZeroDim) return;
  const std::int64_t rank = std::max<std::int64_t>(first.rank(), 1);
  if (!any_dim(call, [&](std::int64_t dim) { return dim >= rank || dim < -rank; })) return;
  if (reference_allows(trial)) return;
  Call filled = call;
  for (std::size_t i = 0; i < filled.args.size(); ++i) {
    if (filled.schema->parameters[i].is_out()) continue;
    for_each_tensor(filled.args[i], [](Tensor& tensor) {
      tensor = with_elements(with_plain_layout(tensor), 1);
      if (tensor.shape.empty()) tensor.shape = {1};
    });
  }
  const Observation outcome = trial.run(filled);
  if (!outcome.failure || !contains_any(outcome.failure->message, {"Dimension out of range"})) {
    return;
  }
  Outcome expected = outcome_of(outcome);
  expected.calls.emplace_back(Case(filled));
  trial.report({.symptom = kAcceptsInvalid,
                .site = "a dim is checked whatever the tensor's size",
                .detail = "a dim out of range is let through, but rejected once the tensors have "
                          "elements and a dimension",
                .expected = std::move(expected)});
}

// ---- Empty batches

/// The case with another size for each leading dimension that equals the first tensor's.
Call with_batch(Call call, std::int64_t size) {
  const std::int64_t old_size = tensors_in(call.args).front()->shape.front();
  for_each_tensor(call.args, [&](Tensor& tensor) {
    tensor = with_plain_layout(tensor);
    if (tensor.shape.empty() || tensor.shape.front() != old_size) return;
    Shape shape = tensor.shape;
    shape.front() = size;
    tensor = with_shape(tensor, std::move(shape));
  });
  return call;
}

const Shape* first_shape(const Observation& outcome) {
  const Tensor* output =
      outcome.outputs.empty() ? nullptr : outcome.outputs.front().get_if<Tensor>();
  return output != nullptr ? &output->shape : nullptr;
}

Shape with_leading(Shape shape, std::int64_t size) {
  shape.front() = size;
  return shape;
}

/// Whether the first output's leading size follows the input's, and nothing else does.
bool is_batched(Trial& trial, const Call& empty, const Observation& of_one) {
  return std::ranges::all_of(Shape{2, 3, 7}, [&](std::int64_t size) {
    const Observation outcome = trial.run(with_batch(empty, size));
    return outcome.outputs.size() == of_one.outputs.size() && first_shape(outcome) != nullptr &&
           *first_shape(outcome) == with_leading(*first_shape(of_one), size);
  });
}

void check_empty_batch(Trial& trial, const Call& empty, const Observation& outcome) {
  if (outcome.failure && (!outcome.failure->is_accident() || has_large_argument(empty))) return;
  const Call single = with_batch(empty, 1);
  const Observation of_one = trial.run(single);
  const Shape* shape = first_shape(of_one);
  if (shape == nullptr || shape->empty() || shape->front() != 1) return;
  const Shape fitting = with_leading(*shape, 0);
  const Shape* actual = first_shape(outcome);
  if (outcome.accepted() && (actual == nullptr || *actual == fitting)) return;
  if (!is_batched(trial, empty, of_one)) return;
  trial.report(
      {.symptom = outcome.accepted() ? kWrongShape : kRejectsValid,
       .site = outcome.accepted() ? "an empty batch gives the matching empty shape"
                                  : outcome.failure->site,
       .detail = fmt::format("a batch of one gives shape {}, but an empty batch {}", *shape,
                             outcome.accepted() ? fmt::format("gives {}", *actual)
                                                : "fails: " + first_line(outcome.failure->message)),
       .expected = {.outcome = "result", .shape = fitting, .calls = {StoredCase(Case(single))}},
       .actual = outcome_of(outcome)},
      &empty == &trial.call() ? trial.test_case : Case(empty));
}

/// Whether the caller asks for a size to be inferred, which an empty tensor makes ambiguous.
bool infers_a_size(const Call& call) {
  return std::ranges::any_of(Words{"size", "sizes", "shape"}, [&](std::string_view name) {
    const Value* sizes = call.find(name);
    return sizes != nullptr && sizes->is<List>() &&
           std::ranges::count(sizes->as<List>(), Value(std::int64_t{-1})) > 0;
  });
}

void check_batch(Trial& trial) {
  const Call& call = trial.call();
  const auto tensors = tensors_in(call.args);
  if (tensors.empty()) return;
  const Tensor& first = *tensors.front();
  check_dim(trial, first);
  // A destination would have to change with the batch. The `variant` oracle covers those forms.
  if (trial.schema().writes() || !call.args.front().is<Tensor>()) return;
  // The rows of a matrix that is factorised are no batch, though a column's factors may grow alike.
  if (first.rank() < (trial.schema().is(Trait::TakesMatrices) ? 3 : 2) || infers_a_size(call))
    return;
  // A dimension that the operator works along is no batch.
  if (any_dim(call, [&](std::int64_t dim) { return dim == 0 || dim == -first.rank(); })) {
    return;
  }
  if (first.shape.front() == 0) {
    check_empty_batch(trial, call, trial.observed());
  } else if (first.shape.front() == 1 && trial.observed().accepted()) {
    const Call empty = with_batch(call, 0);
    check_empty_batch(trial, empty, trial.run(empty));
  }
}

Judge bind_batch(const Schema& /*schema*/, const OracleContext& /*context*/) { return check_batch; }

}  // namespace

extern const Oracle kBatchOracle{.name = "batch",
                                 .rule = "an empty or zero-dim input must behave as larger ones do",
                                 .bind = bind_batch};

}  // namespace atenfuzz
