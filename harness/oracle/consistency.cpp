// The `consistency` oracle: an element's result does not depend on its place in a vector, nor a
// row's on the other rows. That holds even where no document says what the result is.
#include <algorithm>
#include <cstring>
#include <functional>

#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

std::string is_consistent(const Violation& violation, const Script& script) {
  const std::size_t index = required(violation.expected.output, "output");
  const auto element = [&](const Outcome& outcome, Script::Side side) {
    const auto& outputs = required(outcome.outputs, "outputs");
    if (index >= outputs.size()) throw Error("its outputs lack number {}", index);
    return script.element(script.output(index, outcome, side), outputs[index].shape,
                          required(outcome.element, "element"));
  };
  const std::string own = element(violation.actual, Script::Side::Tested);
  const std::string other = element(violation.expected, Script::Side::Equivalent);
  return script.unless_rejected(
      script.run(Script::Side::Equivalent) + script.run(),
      script.expect_close(own, other, (*violation.actual.outputs)[index].dtype));
}

const Symptom kInconsistent{.name = "inconsistent",
                            .check = is_consistent,
                            .is_in_values = true,
                            .second_call = SecondCall::Equivalent};

/// A call that must give some of the same elements as the trial's.
struct Overlap {
  std::string_view rule;
  std::string_view description;
  Call call;
  /// Its outputs are the last elements of the trial's, or else they begin with all of those.
  bool is_last_part = false;
};

/// Where an output of the overlapping call begins in the trial's.
std::int64_t start_of(const Overlap& overlap, const Tensor& own, const Tensor& other) {
  return overlap.is_last_part ? own.numel() - other.numel() : 0;
}

/// `fits` says whether the second call has given an output of the shape that was meant.
void compare_overlap(Trial& trial, const Overlap& overlap,
                     const std::function<bool(const Shape& own, const Shape& other)>& fits) {
  const List& outputs = trial.observed().outputs;
  const Observation observed = trial.run(overlap.call);
  if (!observed.accepted() || observed.damage || observed.outputs.size() != outputs.size())
    return trial.skip();

  Equivalent spliced{
      .rule = overlap.rule, .description = overlap.description, .observed = {.outputs = outputs}};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    auto* own = spliced.observed.outputs[i].get_if<Tensor>();
    const auto* other = observed.outputs[i].get_if<Tensor>();
    if (own == nullptr || other == nullptr || own->dtype != other->dtype ||
        !fits(own->shape, other->shape))
      continue;
    std::copy_n(other->data.begin(), std::min(own->data.size(), other->data.size()),
                own->data.begin() + (start_of(overlap, *own, *other) * item_size(own->dtype)));
  }
  std::optional<Violation> violation = difference_from_equivalent(trial, spliced);
  if (!violation) return;

  const std::size_t output = *violation->expected.output;
  const std::int64_t element = *violation->expected.element;
  violation->symptom = kInconsistent;
  violation->actual = outcome_of(trial.observed());
  violation->actual.element = element;
  violation->expected.outputs = outcome_of(observed).outputs;
  violation->expected.element = element - start_of(overlap, outputs[output].as<Tensor>(),
                                                   observed.outputs[output].as<Tensor>());
  violation->expected.calls.emplace_back(Case(overlap.call));
  trial.report(std::move(*violation));
}

// ---- A vector's body and its tail

/// The elements that it has when broadcast to `shape`, repeated to fill a vector of that length.
Tensor repeated(const Tensor& operand, const Shape& shape, std::int64_t length) {
  Tensor vector = Tensor::zeros(operand.dtype, {length});
  const std::int64_t count = reference::numel(shape);
  const std::size_t item = item_size(operand.dtype);
  for (std::int64_t i = 0; i < count; ++i) {
    std::int64_t source = 0;
    std::int64_t stride = 1;
    std::int64_t rest = i;
    for (std::size_t back = 1; back <= operand.shape.size(); ++back) {
      const std::int64_t size = operand.shape[operand.shape.size() - back];
      source += rest % size * stride;
      stride *= size;
      rest /= shape[shape.size() - back];
    }
    std::memcpy(&vector.data[i * item], &operand.data[source * item], item);
  }
  for (std::size_t at = count * item; at < vector.data.size(); ++at)
    vector.data[at] = vector.data[at - (count * item)];
  return vector;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(),
                                                [](std::int64_t size, std::int64_t wanted) {
                                                  return size == 1 || size == wanted;
                                                });
}

void check_places(Trial& trial, const Shape& shape) {
  // Twice the widest vector of the narrowest dtype, which is what a kernel's loop takes at a time.
  constexpr std::int64_t kBody = 128;
  const auto is_misfit = [&](const Tensor& operand) {
    return !broadcasts_to(operand.shape, shape);
  };
  if (tensors_in(trial.call()).empty() || any_tensor(trial.call(), is_misfit)) return trial.skip();
  const std::int64_t count = reference::numel(shape);
  const std::int64_t length = (count + kBody - 1) / kBody * kBody;
  Overlap overlap{.rule = "an element's result does not depend on its place in a vector",
                  .description = "in the body of a long vector",
                  .call = trial.call()};
  for_each_tensor(overlap.call, [&](Tensor& operand) {
    // Beside others, a zero-dim operand has less effect on the result's dtype.
    const bool stays = operand.rank() == 0 && !shape.empty();
    operand = stays ? with_plain_layout(operand) : repeated(operand, shape, length);
  });
  const auto fits = [&](const Shape& own, const Shape& other) {
    return own == shape && other == Shape{length};
  };
  const std::size_t hits = trial.verdict.hits.size();
  compare_overlap(trial, overlap, fits);
  // The call itself may have had a body. Operands with gaps take the scalar loop throughout.
  if (count < 4 || trial.verdict.hits.size() > hits) return;
  overlap.description = "when the elements are taken one at a time";
  for_each_tensor(overlap.call, [&](Tensor& operand) {
    if (operand.rank() > 0) operand.strides = Strides{2};
  });
  compare_overlap(trial, overlap, fits);
}

// ---- Rows

/// Whether it works along the first dimension, or along all.
bool works_across_rows(const Call& call, std::int64_t rank) {
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (!names_dims(call.schema->parameters[i])) continue;
    std::vector<std::int64_t> dims;
    for_each<std::int64_t>(call.args[i], [&](std::int64_t dim) { dims.push_back(dim); });
    if (dims.empty() || std::ranges::count(dims, 0) + std::ranges::count(dims, -rank) > 0)
      return true;
  }
  return false;
}

Tensor last_row(const Tensor& tensor) {
  Shape shape = tensor.shape;
  shape.front() = 1;
  Tensor row = Tensor::zeros(tensor.dtype, std::move(shape));
  std::copy(tensor.data.end() - std::ssize(row.data), tensor.data.end(), row.data.begin());
  return row;
}

void check_rows(Trial& trial) {
  const Call& call = trial.call();
  const auto* first = call.args.front().get_if<Tensor>();
  const std::int64_t least_rank = trial.schema().is(Trait::Batched) ? 3 : 2;
  if (first == nullptr || first->rank() < least_rank || first->shape.front() < 2 ||
      works_across_rows(call, first->rank())) {
    return trial.skip();
  }
  Overlap overlap{.rule = "a row's result does not depend on the other rows",
                  .description = "when its row is the only one",
                  .call = call,
                  .is_last_part = true};
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const bool is_shared =
        is_one_of(call.schema->parameters[i].name, {"weight", "bias", "w_ih", "w_hh"});
    for_each_tensor(overlap.call.args[i], [&](Tensor& tensor) {
      const bool has_rows = !is_shared && tensor.rank() == first->rank() &&
                            tensor.shape.front() == first->shape.front();
      tensor = has_rows ? last_row(tensor) : with_plain_layout(tensor);
    });
  }
  // Broadcasting against an operand of more dimensions would move the rows to another.
  if (any_tensor(call, [&](const Tensor& tensor) { return tensor.rank() > first->rank(); }))
    return trial.skip();
  compare_overlap(trial, overlap, [&](const Shape& own, const Shape& other) {
    return !own.empty() && own.size() == other.size() && own.front() == first->shape.front() &&
           other.front() == 1 && std::equal(own.begin() + 1, own.end(), other.begin() + 1);
  });
}

void check_consistency(Trial& trial) {
  const Observation& observed = trial.observed();
  const auto* output =
      observed.outputs.empty() ? nullptr : observed.outputs.front().get_if<Tensor>();
  if (!observed.accepted() || output == nullptr || output->numel() == 0) return trial.skip();
  if (draws_random_values(trial.call())) return trial.exempt(Exemption::RandomValues);
  if (!trial.schema().is_elementwise()) return check_rows(trial);
  check_places(trial, output->shape);
}

Judge bind_consistency(const Schema& schema, const OracleContext& /*context*/) {
  // The `variant` oracle holds the forms that write to the functional one.
  const bool applies =
      schema.is_elementwise() || schema.is(Trait::RowByRow) || schema.is(Trait::Batched);
  return applies && !schema.writes() ? check_consistency : Judge();
}

}  // namespace

extern const Oracle kConsistencyOracle{
    .name = "consistency",
    .rule = "equal elements, and equal rows, must give equal results wherever they stand",
    .bind = bind_consistency,
    .symptoms = {&kInconsistent},
    .needs = &TargetInfo::has_values,
    .equivalent_prefix = "other_"};

}  // namespace atenfuzz
