#include "reference_impl/reference.hpp"

#include <algorithm>
#include <utility>

#include "reference_impl/core/operand.hpp"
#include "reference_impl/core/refusal.hpp"
#include "reference_impl/cuda/availability.hpp"
#include "reference_impl/dispatch/binding.hpp"
#include "reference_impl/dispatch/destination.hpp"
#include "reference_impl/dispatch/foreach.hpp"
#include "reference_impl/dispatch/names.hpp"

namespace atenfuzz::reference {
namespace {

void admit_argument(const Value& argument) {
  if (const auto* tensor = argument.get_if<Tensor>()) {
    admit(tensor->dtype);
    admit(tensor->shape);
  } else if (const auto* dtype = argument.get_if<DType>()) {
    admit(*dtype);
  } else if (const auto* list = argument.get_if<Value::List>()) {
    for (const Value& item : *list) admit_argument(item);
  }
}

/// Whether the operands are anything but tensors of one dtype and numbers that it can stand for.
bool needs_promotion(const Binding& binding, std::span<const Value> arguments) {
  std::optional<DType> common;
  Category highest_number = Category::Boolean;
  bool is_mixed = false;
  for (const Binding::Input& input : binding.inputs) {
    for (const Value& item : items(arguments[input.parameter])) {
      if (const auto* tensor = item.get_if<Tensor>()) {
        is_mixed |= std::exchange(common, tensor->dtype).value_or(tensor->dtype) != tensor->dtype;
      }
      if (item.is<std::int64_t>()) highest_number = std::max(highest_number, Category::Integer);
      if (item.is<double>()) highest_number = std::max(highest_number, Category::Floating);
      if (item.is<Complex>()) highest_number = Category::Complex;
    }
  }
  return is_mixed || !common || highest_number > category(*common);
}

/// In 1.9 most operators had no type promotion yet, and refused mixed dtypes with checks of their
/// own.
bool promotion_is_undocumented(const Binding& binding, std::span<const Value> arguments,
                               Release release) {
  if (release >= Release{1, 10, 0}) return false;
  const Operator& definition = *binding.definition;
  const bool is_promised = definition.name == "add" || definition.name == "sub" ||
                           definition.name == "mul" || definition.name == "div";
  const bool has_tensor = std::ranges::any_of(arguments, &Value::is<Tensor>);
  return (binding.is_foreach ||
          (is_pointwise(definition.writes) && !(is_promised && has_tensor))) &&
         needs_promotion(binding, arguments);
}

/// `c10::SymInt` keeps the lowest integers for its own use, and may refuse one. Which `int`
/// parameters are symbolic changes from release to release.
bool has_reserved_integer(const Binding& binding, const Arguments& slots) {
  const auto is_reserved = [](const Value& item) {
    return item.is<std::int64_t>() && item.as<std::int64_t>() < INT64_MIN / 2;
  };
  return std::ranges::any_of(binding.inputs, [&](const Binding::Input& input) {
    return binding.definition->slots[input.slot].types.starts_with("int") &&
           std::ranges::any_of(items(*slots[input.slot]), is_reserved);
  });
}

Outputs evaluate(const Binding& binding, std::span<const Value> arguments, Release release) {
  if (arguments.size() != binding.parameter_count) decline("the call does not fit its signature");
  for (const Value& argument : arguments) admit_argument(argument);
  for (const auto& [parameter, placement] : binding.placements) {
    admit(placement, arguments[parameter]);
  }

  static const Value absent;
  Arguments slots;
  slots.fill(&absent);
  for (const Binding::Input& input : binding.inputs) {
    slots[input.slot] = &arguments[input.parameter];
  }
  Value out_dtype;
  if (binding.dtype_from_out) {
    out_dtype = Operand(arguments[binding.destinations.front()]).dtype;
    slots[*binding.dtype_from_out] = &out_dtype;
  }
  Outputs outputs = binding.is_foreach ? evaluate_foreach(binding, slots, release)
                                       : binding.definition->evaluate(slots, release);
  if (promotion_is_undocumented(binding, arguments, release)) {
    outputs.may_reject = Exemption::UndocumentedPromotion;
  }
  if (has_reserved_integer(binding, slots)) outputs.may_reject = Exemption::ScalarOutOfRange;
  if (!binding.destinations.empty()) write_to_destinations(binding, arguments, release, outputs);
  return outputs;
}

Overload make_overload(Binding binding) {
  return
      [binding = std::move(binding)](std::span<const Value> arguments, Release release) -> Answer {
        try {
          return evaluate(binding, arguments, release);
        } catch (const Rejection& rejection) {
          // The values for which the call is invalid may be overwritten before they are read.
          if (has_hazardous_destination(binding, arguments)) {
            return Unspecified{Exemption::OverlappingWrite};
          }
          return rejection;
        } catch (const Unspecified& unspecified) {
          return unspecified;
        } catch (const Declined& declined) {
          return declined;
        }
      };
}

}  // namespace

std::optional<std::string> why_unavailable(Backend backend) {
  return backend == Backend::Cuda ? cuda::why_unavailable() : std::nullopt;
}

Overload find_overload(const Signature& signature, Backend backend) {
  const ParsedName name = parse_name(signature.name);
  for (const Operator& definition :
       backend == Backend::Cuda ? cuda::operators() : cpu::operators()) {
    if (definition.name != name.base) continue;
    if (auto binding = bind(definition, signature, name)) return make_overload(std::move(*binding));
  }
  return {};
}

std::string base_operator(std::string_view name) { return std::string(parse_name(name).base); }

}  // namespace atenfuzz::reference
