#include "harness/generate/mutator.hpp"

#include <algorithm>

namespace atenfuzz {
namespace {

Edit any_variation(Dice& dice) {
  static const std::vector<Edit> weighted = [] {
    std::vector<Edit> edits;
    for (const EditRow& row : variations()) edits.insert(edits.end(), row.weight, row.edit);
    return edits;
  }();
  return dice.pick(weighted);
}

/// The donor's argument for a parameter, by name. The first goes to the first whatever it is
/// called, and a tensor and a list of one stand for each other, as they do in the `_foreach_`
/// forms.
std::optional<Value> donated(const Case& donor, const Schema& schema, std::size_t position) {
  const Parameter& parameter = schema.parameters[position];
  const Value* given = donor.find(parameter.name);
  if (given == nullptr && position == 0 && !donor.args.empty()) given = &donor.args.front();
  if (given == nullptr || parameter.is_out()) return std::nullopt;
  Value value = *given;
  if (const auto* list = given->get_if<List>(); !parameter.type.list && list != nullptr) {
    if (list->empty()) return std::nullopt;
    value = list->front();
  } else if (parameter.type.list && given->is<Tensor>()) {
    value = List{*given};
  }
  if (!parameter.type.holds(value)) return std::nullopt;
  for_each_tensor(value, [&](Tensor& tensor) {
    tensor.alias.clear();
    tensor.requires_grad = false;
  });
  return value;
}

}  // namespace

Theme Mutator::any_theme(Dice& dice) const {
  const Workshop& workshop = composer_.workshop;
  Theme theme = theme_at(dice.below(1 << 16), workshop.target.dtypes, workshop.max_elements, dice);
  if (dice.one_in(3)) {
    theme.extent = Extent::Wide;
    theme.volume = std::min(workshop.max_elements, std::int64_t{32} << dice.below(6));
  }
  return theme;
}

Case Mutator::vary(Case parent, Dice& dice) const {
  constexpr int kMostTries = 12;
  int wanted = dice.pick({1, 1, 1, 2, 2, 3});
  for (int tries = 0; wanted > 0 && tries < kMostTries; ++tries) {
    Dice choices(dice.bits(), dice.bits());
    if (composer_.apply(any_variation(dice), parent, choices)) --wanted;
  }
  if (dice.one_in(2)) composer_.fit_destinations(parent, dice);
  return parent;
}

Case Mutator::provoke(Case parent, Dice& dice) const {
  for (int edits = dice.pick({1, 1, 1, 2, 2, 3}); edits > 0; --edits) {
    composer_.edit(parent, dice.below(1 << 20), dice);
  }
  return parent;
}

std::optional<Case> Mutator::retype(Case parent, DType dtype, Dice& dice) const {
  std::optional<DType> own;
  for (const Value& argument : parent.args) {
    for_each_tensor(argument, [&](const Tensor& tensor) {
      // An index or a mask is not what the kernel is instantiated for, if there is anything else.
      if (!own || (is_integral(*own) && !is_integral(tensor.dtype))) own = tensor.dtype;
    });
    if (!own && argument.is<DType>()) own = argument.as<DType>();
  }
  if (!own || *own == dtype) return std::nullopt;
  replace_dtype(parent, *own, dtype);
  if (is_complex(*own) != is_complex(dtype)) composer_.fit_destinations(parent, dice);
  return composer_.settle(parent) ? std::optional(std::move(parent)) : std::nullopt;
}

std::optional<Case> Mutator::splice(Case parent, const Case& donor, Dice& dice) const {
  bool has_changed = false;
  for (std::size_t i = 0; i < parent.args.size(); ++i) {
    auto value = dice.one_in(2) ? donated(donor, composer_.schema, i) : std::nullopt;
    if (!value || *value == parent.args[i]) continue;
    parent.args[i] = std::move(*value);
    has_changed = true;
  }
  return has_changed && composer_.settle(parent) ? std::optional(std::move(parent)) : std::nullopt;
}

std::optional<Case> Mutator::carry_over(const Case& donor, Dice& dice) const {
  const Schema& schema = composer_.schema;
  const Theme theme = theme_of(donor);
  Draft draft = composer_.draft_on(theme, dice);
  for (std::size_t i = 0; i < schema.parameters.size(); ++i) draft[i] = donated(donor, schema, i);
  if (schema.parameters.empty() || !draft[0]) return std::nullopt;
  Case made = draft.finish();
  if (!composer_.settle(made)) return std::nullopt;
  composer_.fit_destinations(made, dice);
  return made;
}

}  // namespace atenfuzz
