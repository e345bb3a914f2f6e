#include "reference_impl/dispatch/binding.hpp"

#include <algorithm>
#include <string_view>

namespace atenfuzz::reference {
namespace {

bool is_among(std::string_view word, std::string_view alternatives) {
  const std::size_t bar = alternatives.find('|');
  return alternatives.substr(0, bar) == word ||
         (bar != std::string_view::npos && is_among(word, alternatives.substr(bar + 1)));
}

bool accepts(const Slot& slot, std::string_view type) {
  if (type.ends_with('?') && slot.is_optional) type.remove_suffix(1);
  return is_among(type, slot.types);
}

std::optional<Binding::Passing> passing(const Slot& slot, std::string_view type, bool is_foreach) {
  if (accepts(slot, type)) return Binding::Passing::Whole;
  if (!is_foreach) return std::nullopt;
  if (type.ends_with("[]") && accepts(slot, type.substr(0, type.size() - 2))) {
    return Binding::Passing::ListItem;
  }
  if (type == "Tensor" && accepts(slot, "Scalar")) return Binding::Passing::TensorItem;
  return std::nullopt;
}

std::size_t slot_named(const Operator& definition, std::string_view name) {
  const auto found = std::ranges::find_if(
      definition.slots, [name](const Slot& slot) { return is_among(name, slot.names); });
  return found - definition.slots.begin();
}

}  // namespace

std::optional<Binding> bind(const Operator& definition, const Signature& signature,
                            const ParsedName& name) {
  Binding binding{};
  binding.definition = &definition;
  binding.parameter_count = signature.parameters.size();
  binding.is_in_place = name.is_in_place;
  binding.is_foreach = name.is_foreach;
  if (name.is_in_place) binding.destinations.push_back(0);

  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    const Parameter& parameter = signature.parameters[i];
    if (parameter.is_out) {
      binding.destinations.push_back(i);
      continue;
    }
    // The `_foreach_` forms keep their operator's order of parameters, but not its names.
    const std::size_t slot = name.is_foreach ? i : slot_named(definition, parameter.name);
    if (slot >= definition.slots.size()) {
      const auto placement = placement_of(parameter);
      if (!placement) return std::nullopt;
      binding.placements.emplace_back(i, *placement);
      continue;
    }
    const auto how = passing(definition.slots[slot], parameter.type, name.is_foreach);
    if (!how) return std::nullopt;
    binding.inputs.push_back({i, slot, *how});
  }

  for (std::size_t slot = 0; slot < definition.slots.size(); ++slot) {
    const bool is_given = std::ranges::count(binding.inputs, slot, &Binding::Input::slot) > 0;
    if (!is_given && !definition.slots[slot].is_optional) return std::nullopt;
    if (!is_given && definition.writes == Writes::Factory && !binding.destinations.empty() &&
        definition.slots[slot].types == "ScalarType") {
      binding.dtype_from_out = slot;
    }
  }
  return binding;
}

}  // namespace atenfuzz::reference
