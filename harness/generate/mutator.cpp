#include "harness/generate/mutator.hpp"

#include <algorithm>

#include "harness/generate/huge_offsets.hpp"
#include "harness/generate/programs.hpp"

namespace atenfuzz {
namespace {

Edit any_variation(Rng& rng) {
  static const std::vector<Edit> weighted = [] {
    std::vector<Edit> edits;
    for (const EditRow& row : variations()) edits.insert(edits.end(), row.weight, row.edit);
    return edits;
  }();
  return rng.pick(weighted);
}

/// The donor's argument for a parameter, by name. The first goes to the first whatever it is
/// called, and a tensor and a list of one stand for each other, as they do in the `_foreach_`
/// forms.
std::optional<Value> donated(const Call& donor, const Schema& schema, std::size_t position) {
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

Theme Mutator::any_theme(Rng& rng) const {
  const GeneratorContext& context = builder_.context;
  Theme theme = theme_at(rng.below(1 << 16), context.target.dtypes, context.max_elements, rng);
  if (rng.one_in(3)) {
    theme.extent = Extent::Wide;
    theme.volume = std::min(context.max_elements, std::int64_t{32} << rng.below(6));
  }
  return theme;
}

std::optional<Case> Mutator::mutate(const Parents& parents, Rng& rng) const {
  // Of sixteen cases, three are fresh and one is carried over from another overload.
  const std::int64_t turn = rng.below(16);
  if (turn < 3) return std::nullopt;
  std::optional<Case> base = turn > 3        ? parents.same()
                             : rng.one_in(3) ? parents.sibling()
                                             : parents.any();
  if (!base || (base->is_program() && turn == 3)) return std::nullopt;
  if (base->is_program()) return mutate_program(std::move(*base), rng);
  if (!is_usable_call(base)) return std::nullopt;
  return within_dtypes(turn == 3 ? carry_over(base->last(), rng)
                                 : mutate_call(parents, std::move(base->last()), rng),
                       rng);
}

std::optional<Case> Mutator::edge_case(const Parents& parents, Rng& rng) const {
  std::optional<Case> base = parents.same();
  if (!is_usable_call(base)) return std::nullopt;
  return within_dtypes(push_to_edge(std::move(base->last()), rng), rng);
}

std::optional<Case> Mutator::imitate(const Call& model, const Parents& parents, Rng& rng) const {
  if (!builder_.context.allows(theme_of(model).dtype)) return std::nullopt;
  std::optional<Case> base = rng.one_in(2) ? parents.same() : std::nullopt;
  return within_dtypes(
      is_usable_call(base) ? splice(std::move(base->last()), model, rng) : carry_over(model, rng),
      rng);
}

bool Mutator::is_usable_call(const std::optional<Case>& parent) const {
  return parent && !parent->is_program() && builder_.context.allows(theme_of(parent->last()).dtype);
}

std::optional<Case> Mutator::within_dtypes(std::optional<Call> call, Rng& rng) const {
  if (!call) return std::nullopt;
  builder_.restrict_dtypes(*call, rng);
  return Case(std::move(*call));
}

std::optional<Call> Mutator::mutate_call(const Parents& parents, Call base, Rng& rng) const {
  constexpr int kRarely = 1024;
  if (rng.one_in(kRarely) && give_huge_offsets(base, rng.bits(), rng)) return base;
  // Variations reach the most blocks, and edges find the most faults.
  const std::int64_t turn = rng.below(12);
  if (turn < 6) return vary(std::move(base), rng);
  if (turn < 11) return push_to_edge(std::move(base), rng);
  const auto donor = rng.one_in(2) ? parents.same() : parents.sibling();
  if (!is_usable_call(donor)) return std::nullopt;
  return splice(std::move(base), donor->last(), rng);
}

/// Adds calls, or changes one call and the inputs that it takes, as if it stood alone.
std::optional<Case> Mutator::mutate_program(Case program, Rng& rng) const {
  const GeneratorContext& context = builder_.context;
  if (program.calls.size() < context.max_calls && rng.one_in(3))
    return extended(std::move(program), context, rng);
  const std::size_t position =
      rng.one_in(2) ? program.calls.size() - 1 : rng.below(std::ssize(program.calls));
  return changed(std::move(program), [&](Case& mutant) {
    Call& call = mutant.calls[position];
    Call alone = call;
    for (Value& argument : alone.args) {
      replace_references(argument, [&](TensorRef ref) {
        return ref.is_input() && !has_alias(mutant) ? Value(mutant.inputs[ref.index].tensor) : ref;
      });
    }
    const Mutator mutator(*call.schema, context);
    Call other = alone;
    if (rng.one_in(2)) {
      mutator.builder_.edit(other, rng.below(1 << 20), rng);
    } else {
      Rng choices(rng.bits(), rng.bits());
      mutator.builder_.apply(any_variation(rng), other, choices);
    }
    mutator.builder_.restrict_dtypes(other, rng);
    if (has_alias(other)) return;
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      if (other.args[i] != alone.args[i]) call.args[i] = std::move(other.args[i]);
    }
  });
}

Call Mutator::vary(Call parent, Rng& rng) const {
  constexpr int kMostTries = 12;
  int wanted = rng.pick({1, 1, 1, 2, 2, 3});
  for (int tries = 0; wanted > 0 && tries < kMostTries; ++tries) {
    Rng choices(rng.bits(), rng.bits());
    if (builder_.apply(any_variation(rng), parent, choices)) --wanted;
  }
  if (rng.one_in(2)) builder_.fit_destinations(parent, rng);
  return parent;
}

Call Mutator::push_to_edge(Call parent, Rng& rng) const {
  for (int edits = rng.pick({1, 1, 1, 2, 2, 3}); edits > 0; --edits) {
    builder_.edit(parent, rng.below(1 << 20), rng);
  }
  return parent;
}

std::optional<Call> Mutator::retype(Call parent, DType dtype, Rng& rng) const {
  std::optional<DType> own;
  for (const Value& argument : parent.args) {
    for_each_tensor(argument, [&](const Tensor& tensor) {
      // An index or a mask is not what the kernel is instantiated for, if there is anything else.
      if (!own || (is_integral(*own) && !is_integral(tensor.dtype))) own = tensor.dtype;
    });
    if (!own && argument.is<DType>()) own = argument.as<DType>();
  }
  if (!own || *own == dtype || !builder_.context.allows(dtype)) return std::nullopt;
  replace_dtype(parent, *own, dtype);
  if (is_complex(*own) != is_complex(dtype)) builder_.fit_destinations(parent, rng);
  return builder_.settle(parent) ? std::optional(std::move(parent)) : std::nullopt;
}

std::optional<Call> Mutator::splice(Call parent, const Call& donor, Rng& rng) const {
  bool has_changed = false;
  for (std::size_t i = 0; i < parent.args.size(); ++i) {
    auto value = rng.one_in(2) ? donated(donor, builder_.schema, i) : std::nullopt;
    if (!value || *value == parent.args[i]) continue;
    parent.args[i] = std::move(*value);
    has_changed = true;
  }
  return has_changed && builder_.settle(parent) ? std::optional(std::move(parent)) : std::nullopt;
}

std::optional<Call> Mutator::carry_over(const Call& donor, Rng& rng) const {
  const Schema& schema = builder_.schema;
  const Theme theme = theme_of(donor);
  Draft draft = builder_.draft_on(theme, rng);
  for (std::size_t i = 0; i < schema.parameters.size(); ++i) draft[i] = donated(donor, schema, i);
  if (schema.parameters.empty() || !draft[0]) return std::nullopt;
  Call made = draft.finish();
  if (!builder_.settle(made)) return std::nullopt;
  builder_.fit_destinations(made, rng);
  return made;
}

}  // namespace atenfuzz
