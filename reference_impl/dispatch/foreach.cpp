#include "reference_impl/dispatch/foreach.hpp"

#include <optional>
#include <utility>

#include "reference_impl/core/operand.hpp"
#include "reference_impl/core/refusal.hpp"

namespace atenfuzz::reference {
namespace {

Value python_number(const Element& element) {
  switch (category(element.dtype)) {
    case Category::Boolean: return element.integer() != 0;
    case Category::Integer: return element.integer();
    case Category::Floating: return element.real();
    default: return element.complex();
  }
}

std::size_t length(const Value& argument, Binding::Passing passing) {
  if (passing == Binding::Passing::ListItem && argument.is<Value::List>()) {
    return argument.as<Value::List>().size();
  }
  if (passing == Binding::Passing::TensorItem && argument.is<Tensor>()) {
    require(argument.as<Tensor>().rank() == 1, "a tensor of scalars is not one-dimensional");
    return argument.as<Tensor>().shape[0];
  }
  decline("an argument does not have its parameter's type");
}

/// The rules are those of check_foreach_api_restrictions, in ATen's ForeachUtils.h.
std::size_t common_length(const Binding& binding, const Arguments& slots) {
  std::optional<std::size_t> common;
  for (const Binding::Input& input : binding.inputs) {
    if (input.passing == Binding::Passing::Whole) continue;
    const std::size_t own = length(*slots[input.slot], input.passing);
    require(own == common.value_or(own), "the lists differ in length");
    common = own;
  }
  return common.value_or(0);
}

/// Whether the tensors of one call are alike, and one that all the calls share is zero-dim.
bool are_alike(const Binding& binding, const Arguments& slots) {
  const Tensor* first = nullptr;
  for (const Binding::Input& input : binding.inputs) {
    const auto* tensor = slots[input.slot]->get_if<Tensor>();
    if (tensor == nullptr) continue;
    if (input.passing == Binding::Passing::Whole) {
      if (tensor->rank() > 0) return false;
    } else if (first == nullptr) {
      first = tensor;
    } else if (tensor->shape != first->shape || tensor->dtype != first->dtype) {
      return false;
    }
  }
  return true;
}

}  // namespace

Outputs evaluate_foreach(const Binding& binding, const Arguments& slots, Release release) {
  const std::size_t count = common_length(binding, slots);
  Outputs all;
  // No calls have no outputs, but nearly every operator refuses empty lists on purpose.
  if (count == 0) all.may_reject = Exemption::ForeachOperands;
  std::int64_t elements = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Arguments own = slots;
    Value unpacked;  // no operator has two slots for a number after its tensors
    for (const Binding::Input& input : binding.inputs) {
      const Value& argument = *slots[input.slot];
      if (input.passing == Binding::Passing::ListItem) {
        own[input.slot] = &argument.as<Value::List>()[i];
      } else if (input.passing == Binding::Passing::TensorItem) {
        unpacked = python_number(Operand(argument).host_view().flat(static_cast<std::int64_t>(i)));
        own[input.slot] = &unpacked;
        // ATen's convert_tensor_to_scalar_list refuses a tensor that is not contiguous.
        const auto& scalars = argument.as<Tensor>();
        if (!is_contiguous(scalars.shape, scalars.strides))
          all.may_reject = Exemption::ForeachOperands;
      }
    }
    Outputs one = binding.definition->evaluate(own, release);
    if (one.check) decline("a _foreach_ form has an answer that is not unique");
    if (one.may_reject) all.may_reject = one.may_reject;
    if (!are_alike(binding, own)) all.may_reject = Exemption::ForeachOperands;
    for (ExpectedTensor& tensor : one.tensors) {
      elements += std::ssize(tensor.elements);
      if (elements > kMaxElements) decline("the outputs have too many elements");
      all.tensors.push_back(std::move(tensor));
    }
  }
  return all;
}

}  // namespace atenfuzz::reference
