#include "reference_impl/ops/composite.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "reference_impl/core/auxiliary.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Definitions that share a name are told apart by their length, and by which slots take a string.
bool takes(const Operator& definition, std::span<const Value> arguments) {
  if (arguments.size() > definition.slots.size()) return false;
  return std::equal(arguments.begin(), arguments.end(), definition.slots.begin(),
                    [](const Value& argument, const Slot& slot) {
                      return argument.is<None>() ||
                             argument.is<std::string>() == (slot.types == "str");
                    });
}

}  // namespace

Outputs outputs_from(Call& call, std::string_view name, std::initializer_list<Value> arguments) {
  const auto definition = std::ranges::find_if(operators(), [&](const Operator& each) {
    return each.name == name && takes(each, arguments);
  });
  if (definition == operators().end()) throw std::logic_error("no operator " + std::string(name));
  const Value absent;
  Arguments slots;
  slots.fill(&absent);
  std::ranges::transform(arguments, slots.begin(), [](const Value& each) { return &each; });
  Outputs outputs = definition->evaluate(slots, call.release());
  if (outputs.may_reject) call.may_reject(*outputs.may_reject);
  return outputs;
}

Tensor reshaped(const Tensor& tensor, const Shape& shape) {
  if (tensor.numel() > kMaxElements) decline("the call is too much work");
  const View from = Operand(tensor).host_view();
  const int size = item_size(tensor.dtype);
  const auto bytes = std::make_shared<std::vector<std::byte>>(from.count() * size);
  for (std::int64_t i = 0; i < from.count(); ++i) {
    std::copy_n(from.address(from.index(i)), size, bytes->data() + (i * size));
  }
  return {tensor.dtype, shape, contiguous_strides(shape), {bytes, bytes->data()}};
}

Outputs reshaped(Outputs outputs, Shape shape) {
  std::swap(outputs.tensors[0].shape, shape);
  if (!outputs.check) return outputs;
  outputs.check = [check = std::move(outputs.check), shape](std::span<const Tensor> actual) {
    Tensors seen(actual.begin(), actual.end());
    seen[0] = reshaped(seen[0], shape);
    return check(seen);
  };
  return outputs;
}

Outputs with_auxiliary(Outputs outputs, std::size_t position, std::initializer_list<DType> dtypes) {
  auto next = outputs.tensors.begin() + position;
  for (const DType dtype : dtypes) next = outputs.tensors.insert(next, auxiliary_output(dtype)) + 1;
  if (!outputs.check) return outputs;
  outputs.check = [check = std::move(outputs.check), position,
                   count = dtypes.size()](std::span<const Tensor> actual) {
    Tensors seen(actual.begin(), actual.end());
    seen.erase(seen.begin() + position, seen.begin() + position + count);
    return check(seen);
  };
  return outputs;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
