#include "harness/generate/call_builder.hpp"

#include <algorithm>

#include "harness/case/forms.hpp"
#include "harness/case/storage.hpp"
#include "harness/generate/destinations.hpp"
#include "harness/generate/forward.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

constexpr std::int64_t kLargestSize = 5;

/// Each edit as often as its weight says, and spread evenly, with the number of its turn in a
/// round.
struct Turn {
  EditRow row;
  int number;
};

const std::vector<Turn>& round_of_edits() {
  static const std::vector<Turn> round = [] {
    std::vector<Turn> turns;
    for (const auto rows : {tensor_edits(), argument_edits()}) {
      for (const EditRow& row : rows) {
        for (int number = 0; number < row.weight; ++number) turns.push_back({row, number});
      }
    }
    std::ranges::stable_sort(
        turns, {}, [](const Turn& turn) { return double(turn.number) / turn.row.weight; });
    return turns;
  }();
  return round;
}

void arrange_tensors(Call& call, const Theme& theme, const TargetInfo& target, Rng& rng) {
  if (theme.arrangement == Arrangement::Plain) return;
  if (theme.arrangement == Arrangement::Lazy && !target.has_lazy_views) return;
  const bool applies_to_all = theme.arrangement == Arrangement::NumPy || rng.one_in(2);
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    // These would mostly be refused, and edits make enough of them.
    if (parameter.written && theme.arrangement == Arrangement::Expanded) continue;
    for_each_tensor(call.args[i], [&](Tensor& tensor) {
      if (parameter.is_out() && tensor.shape == Shape{0}) return;
      if (applies_to_all || rng.one_in(2)) arrange(tensor, theme.arrangement, rng);
    });
  }
}

/// For a limit that is below what the operator needs at all.
void cut_down(Tensor& tensor, std::int64_t max_elements) {
  Shape shape = tensor.shape;
  while (reference::numel(shape) > max_elements) --*std::ranges::max_element(shape);
  tensor = with_shape(tensor, std::move(shape));
}

}  // namespace

CallBuilder::Plan::Plan(const Schema& schema, const Catalog& catalog)
    : recipe(recipe_for(schema)),
      forward(recipe == nullptr ? forward_of(schema, catalog) : nullptr),
      forward_plan(forward != nullptr ? std::make_unique<Plan>(*forward, catalog) : nullptr) {}

void CallBuilder::Plan::follow(Draft& draft) const {
  if (recipe != nullptr) recipe(draft);
  if (forward == nullptr) return;
  Draft earlier(*forward, draft);
  forward_plan->follow(earlier);
  feed_from_forward(draft, earlier.finish());
}

CallBuilder::CallBuilder(const Schema& schema, const GeneratorContext& context)
    : schema(schema),
      context(context),
      plan_(schema, context.catalog),
      functional_(functional_form(schema, context.catalog)) {}

Call CallBuilder::build(Theme theme, Rng& rng) const {
  if (!context.allows(theme.dtype)) theme.dtype = rng.pick(context.dtypes);
  for (std::int64_t largest = kLargestSize;; largest /= 2) {
    Draft draft(schema, theme, context, rng, largest);
    Call made;
    try {
      plan_.follow(draft);
      made = draft.finish();
    } catch (const Draft::TooLarge&) {
      continue;
    }
    if (!fits(made) && largest > 1) continue;
    for_each_tensor(made.args, [&](Tensor& tensor) {
      if (tensor.numel() > context.max_elements) cut_down(tensor, context.max_elements);
    });
    if (schema.has_out()) set_destinations(made, functional_, draft);
    arrange_tensors(made, theme, context.target, rng);
    return made;
  }
}

std::size_t CallBuilder::round_length() { return round_of_edits().size(); }

void CallBuilder::edit(Call& call, std::uint64_t number, Rng& rng) const {
  const auto& round = round_of_edits();
  for (std::size_t tries = 0; tries < round.size(); ++tries, number = rng.below(1 << 20)) {
    const Turn& turn = round[number % round.size()];
    Rng choices(rng.bits(), (number / round.size() * turn.row.weight) + turn.number);
    if (apply(turn.row.edit, call, choices)) return;
  }
}

bool CallBuilder::apply(Edit edit, Call& call, Rng& rng) const {
  const Theme theme = theme_of(call);
  Draft draft = draft_on(theme, rng);
  // Assigning to one that is kept reuses its memory.
  static Call changed;
  changed = call;
  if (!edit(changed, draft) || !keeps_to_dtypes(call, changed, context.dtypes) || !settle(changed))
    return false;
  std::swap(call, changed);
  return true;
}

bool CallBuilder::settle(Call& call) const {
  if (!fits(call) || !has_valid_aliases(call)) return false;
  settle_shared_storage(call);
  return true;
}

void CallBuilder::restrict_dtypes(Call& call, Rng& rng) const {
  if (context.dtypes.empty()) return;
  const DType first = theme_of(call).dtype;
  const DType usual = context.allows(first) ? first : rng.pick(context.dtypes);
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    // An operand is no index, whatever its dtype.
    const bool is_operand = is_one_of(schema.parameters[i].name, {"other", "src", "tensors"});
    for_each_tensor(call.args[i], [&](Tensor& tensor) {
      const bool may_be_index = tensor.dtype == DType::Int64 || tensor.dtype == DType::Int32 ||
                                tensor.dtype == DType::Bool;
      if (context.allows(tensor.dtype) || (may_be_index && !is_operand)) return;
      tensor = with_dtype(tensor, usual);
      for_each_tensor(call.args, [](Tensor& any) { any.alias.clear(); });
    });
    const auto* named = call.args[i].get_if<DType>();
    if (named != nullptr && !context.allows(*named) && !is_quantized(*named)) call.args[i] = usual;
  }
}

void CallBuilder::fit_destinations(Call& call, Rng& rng) const {
  if (!schema.has_out()) return;
  const Theme theme = theme_of(call);
  Draft draft = draft_on(theme, rng);
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (schema.parameters[i].is_out()) call.args[i] = None{};
  }
  for_each_tensor(call.args, [](Tensor& tensor) { tensor.alias.clear(); });
  set_destinations(call, functional_, draft);
}

Draft CallBuilder::draft_on(const Theme& theme, Rng& rng) const {
  return {schema, theme, context, rng, kLargestSize};
}

Theme theme_of(const Call& call) {
  std::optional<DType> first;
  for_each_tensor(call.args, [&](const Tensor& tensor) { first = first.value_or(tensor.dtype); });
  return {.dtype = first.value_or(DType::Float32)};
}

bool CallBuilder::fits(const Call& call) const {
  return !any_tensor(call.args, [&](const Tensor& tensor) {
    return tensor.numel() > context.max_elements || tensor.rank() > 8 ||
           (tensor.offset > kMaxElements && !has_huge_gaps(tensor)) ||
           (!context.target.has_lazy_views && (tensor.conj || tensor.neg));
  });
}

}  // namespace atenfuzz
