#include "harness/case/last_call.hpp"

#include <algorithm>
#include <map>

#include "harness/case/program.hpp"

namespace atenfuzz {
namespace {

struct Operand {
  const Parameter* parameter;
  Tensor* tensor;
  const Placement* placement;
  bool is_listed;
};

bool have_common_elements(const Operand& one, const Operand& other) {
  std::vector<std::int64_t> starts = addresses_of(*one.tensor, *one.placement);
  std::ranges::sort(starts);
  return std::ranges::any_of(
      addresses_of(*other.tensor, *other.placement), [&](std::int64_t start) {
        const auto next = std::ranges::upper_bound(starts, start - item_size(one.tensor->dtype));
        return next != starts.end() && *next < start + item_size(other.tensor->dtype);
      });
}

bool fills_storage(const Operand& operand) {
  const Tensor& tensor = *operand.tensor;
  return storage_bytes(tensor) == operand.placement->storage_bytes &&
         std::ssize(tensor.data) == storage_bytes(tensor) && !tensor.may_share_storage();
}

/// Notes what the call, alone, would lack of the storage that a tensor it writes shares.
void note_sharing(LastCall& last, const Operand& written, const Operand& other) {
  if (written.tensor == other.tensor || !written.placement->shares_storage_with(*other.placement))
    return;
  // A destination that is resized grows over whatever follows it. LibTorch takes a tensor to
  // overlap itself even if it is empty.
  if (!written.parameter->is_out() && written.tensor->numel() > 0 &&
      !have_common_elements(written, other))
    return;
  last.overlaps = true;
  const bool is_same_view = *written.placement == *other.placement &&
                            written.tensor->shape == other.tensor->shape &&
                            written.tensor->dtype == other.tensor->dtype;
  if (is_same_view && !written.is_listed && !other.parameter->written &&
      !has_huge_gaps(*other.tensor)) {
    other.tensor->alias = written.parameter->name;
  } else {
    last.stands_alone = false;
  }
}

/// The placement of a sparse, quantized or nested tensor names no storage, so only this tells.
bool writes_repeated_special_tensor(const Call& call, const Snapshot& before) {
  std::map<TensorRef, int> uses;
  for_each<TensorRef>(call, [&](TensorRef ref) { ++uses[ref]; });
  bool found = false;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    // As the only destination it is read first, as a dense one is.
    if (!parameter.written || !parameter.type.list) continue;
    for_each<TensorRef>(call.args[i], [&](TensorRef ref) {
      found = found || (uses[ref] > 1 && before.find(ref)->placement.form != Form::Strided);
    });
  }
  return found;
}

}  // namespace

std::optional<LastCall> last_call_of(const Case& program, const Observation& observed) {
  LastCall last{.call = program.last()};
  bool is_whole = true;
  for (Value& argument : last.call.args) {
    replace_references(argument, [&](TensorRef ref) -> Value {
      const ObservedTensor* given = observed.before.find(ref);
      is_whole = is_whole && given != nullptr && given->value.is<Tensor>();
      if (!is_whole) return None{};
      last.placements.push_back(given->placement);
      return laid_out(given->value.as<Tensor>(), given->placement);
    });
  }
  if (!is_whole) return std::nullopt;
  last.overlaps = writes_repeated_special_tensor(program.last(), observed.before);
  // Autograd may also refuse to read a view whose base has been written.
  const bool may_be_forbidden = (program.schema().writes() || observed.failure) &&
                                std::ranges::any_of(program.calls, &Schema::writes, &Call::schema);
  last.stands_alone = !may_be_forbidden || !any_tensor(last.call, &Tensor::requires_grad);

  std::vector<Operand> operands;
  for (std::size_t i = 0; i < last.call.args.size(); ++i) {
    const Parameter& parameter = program.schema().parameters[i];
    for_each_tensor(last.call.args[i], [&](Tensor& tensor) {
      operands.push_back(
          {&parameter, &tensor, &last.placements[operands.size()], parameter.type.list});
    });
  }
  for (const Operand& operand : operands) {
    if (last.form == Form::Strided) last.form = operand.placement->form;
    const bool sees_storage = program.schema().is(Trait::ReadsStorage) ||
                              (operand.parameter->is_out() && operand.placement->is_borrowed);
    if (last.form != Form::Strided || (sees_storage && !fills_storage(operand)))
      last.stands_alone = false;
    if (!operand.parameter->written) continue;
    for (const Operand& other : operands) note_sharing(last, operand, other);
  }
  // Such a call could reach any of the storage that its arguments share.
  if (program.schema().is(Trait::ReadsStorage) && operands.size() > 1) last.stands_alone = false;
  if (program.schema().is(Trait::RefusesViews) && program.schema().writes())
    last.stands_alone = false;
  return last;
}

std::optional<Call> call_as_made(const Case& test_case, const Observation& observed) {
  if (!test_case.is_program()) return test_case.last();
  std::optional<LastCall> last = last_call_of(test_case, observed);
  return last ? std::optional(std::move(last->call)) : std::nullopt;
}

std::vector<Placement> placements_of(const Call& call) {
  std::map<const Tensor*, std::int32_t> numbers;
  std::vector<Placement> placements;
  for_each_tensor(call, [&](const Tensor& tensor) {
    const Tensor* owner = tensor.is_alias() ? call.find_tensor(tensor.alias) : &tensor;
    placements.push_back({.storage = numbers.try_emplace(owner, numbers.size()).first->second,
                          .strides = tensor.actual_strides(),
                          .offset = tensor.offset,
                          .conj = tensor.conj,
                          .neg = tensor.neg});
  });
  return placements;
}

Tensor laid_out(const Tensor& values, const Placement& placement) {
  Tensor tensor = values;
  if (placement.form != Form::Strided) return tensor;
  tensor.strides = placement.strides;
  tensor.offset = placement.offset;
  tensor.conj = placement.conj;
  tensor.neg = placement.neg;
  if (placement.is_borrowed && numpy_has(tensor.dtype)) {
    // An empty NumPy array would get other strides by default.
    if (tensor.numel() == 0) tensor.strides = tensor.actual_strides();
    tensor.origin = Origin::NumPy;
  }
  return tensor;
}

std::vector<std::int64_t> addresses_of(const Tensor& values, const Placement& placement) {
  const std::int64_t item = item_size(values.dtype);
  const Strides strides = placement.strides.value_or(reference::contiguous_strides(values.shape));
  std::vector<std::int64_t> addresses(values.numel(), placement.offset * item);
  for (std::int64_t element = 0; element < std::ssize(addresses); ++element) {
    std::int64_t rest = element;
    for (std::size_t dim = strides.size(); dim-- > 0; rest /= values.shape[dim]) {
      addresses[element] += rest % values.shape[dim] * strides[dim] * item;
    }
  }
  return addresses;
}

}  // namespace atenfuzz
