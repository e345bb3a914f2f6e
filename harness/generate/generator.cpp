#include "harness/generate/generator.hpp"

#include <algorithm>

#include "harness/case/forms.hpp"
#include "harness/generate/destinations.hpp"
#include "harness/generate/edit.hpp"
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

void arrange_tensors(Case& test_case, const Theme& theme, const TargetInfo& target, Dice& dice) {
  if (theme.arrangement == Arrangement::Plain) return;
  if (theme.arrangement == Arrangement::Lazy && !target.has_lazy_views) return;
  const bool applies_to_all = theme.arrangement == Arrangement::NumPy || dice.one_in(2);
  for (std::size_t i = 0; i < test_case.args.size(); ++i) {
    const Parameter& parameter = test_case.schema->parameters[i];
    // These would mostly be refused, and edits make enough of them.
    if (parameter.written && theme.arrangement == Arrangement::Expanded) continue;
    for_each_tensor(test_case.args[i], [&](Tensor& tensor) {
      if (parameter.is_out() && tensor.shape == Shape{0}) return;
      if (applies_to_all || dice.one_in(2)) arrange(tensor, theme.arrangement, dice);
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

Generator::Plan::Plan(const Schema& schema, const Catalog& catalog)
    : recipe(recipe_for(schema)),
      forward(recipe == nullptr ? forward_of(schema, catalog) : nullptr),
      forward_plan(forward != nullptr ? std::make_unique<Plan>(*forward, catalog) : nullptr) {}

void Generator::Plan::follow(Draft& draft) const {
  if (recipe != nullptr) recipe(draft);
  if (forward == nullptr) return;
  Draft earlier(*forward, draft);
  forward_plan->follow(earlier);
  feed_from_forward(draft, earlier.finish());
}

Generator::Generator(const Schema& schema, const Workshop& workshop, std::uint64_t seed,
                     Experience& experience)
    : schema_(schema),
      workshop_(workshop),
      seed_(Dice(seed).bits() ^ stable_hash(schema.op)),
      experience_(experience),
      plan_(schema, workshop.catalog),
      functional_(functional_form(schema, workshop.catalog)) {}

Case Generator::make(std::uint64_t index) {
  constexpr std::uint64_t kAttempts = 8;
  constexpr std::uint64_t kOpening = 12;  // fresh cases alone, to have something to edit
  Dice dice(Dice(seed_ + index).bits());
  Case safest;
  double best = 0;
  for (std::uint64_t attempt = 0; attempt < kAttempts; ++attempt) {
    // A later attempt looks somewhere else altogether.
    const std::uint64_t slot = attempt == 0 ? index : dice.below(1 << 20);
    const std::uint64_t pair = slot < kOpening ? slot : (slot + kOpening) / 2;
    Case made =
        slot < kOpening || slot % 2 == 0 ? fresh(pair, dice) : edited(pair - kOpening, dice);
    const double allowance = experience_.hazards.allowance(made);
    if (dice.real(0, 1) < allowance) return made;
    if (allowance > best) safest = std::move(made);
    best = std::max(best, allowance);
  }
  dtype_on_trial_.reset();
  return safest;
}

void Generator::learn(const Case& test_case, const Outcome& outcome) {
  // What becomes of these depends on the machine or on luck, and the cases that follow must not.
  if (has_large_argument(test_case) || has_short_list(test_case)) return;
  experience_.hazards.add(test_case, false);
  if (dtype_on_trial_) experience_.dtypes.add(*dtype_on_trial_, outcome);
  if (outcome.accepted() && !outcome.damage && !has_alias(test_case)) {
    experience_.accepted.add(test_case);
  }
}

Case Generator::fresh(std::uint64_t number, Dice& dice) {
  Theme theme = theme_at(number, workshop_.target.dtypes, dice);
  theme.dtype = experience_.dtypes.improve(theme.dtype, dice);
  // Many operators return early for an empty tensor, whatever its dtype.
  dtype_on_trial_ = theme.extent != Extent::Empty ? std::optional(theme.dtype) : std::nullopt;
  for (std::int64_t largest = kLargestSize;; largest /= 2) {
    Draft draft(schema_, theme, workshop_, dice, largest);
    plan_.follow(draft);
    Case made = draft.finish();
    if (!fits(made) && largest > 1) continue;
    for_each_tensor(made.args, [&](Tensor& tensor) {
      if (tensor.numel() > workshop_.max_elements) cut_down(tensor, workshop_.max_elements);
    });
    if (schema_.has_out()) set_destinations(made, functional_, draft);
    arrange_tensors(made, theme, workshop_.target, dice);
    return made;
  }
}

Case Generator::edited(std::uint64_t number, Dice& dice) {
  std::optional<Case> base = experience_.accepted.pick(dice, workshop_.catalog);
  // An edit of a refused call may find the way in, or a fault that comes before the refusal.
  Case made = base && !dice.one_in(8) ? std::move(*base) : fresh(number, dice);
  dtype_on_trial_.reset();
  edit(made, number, dice);
  // Some faults need two things wrong, the second of which hides the first from a check.
  while (number >= round_of_edits().size() && dice.one_in(3)) edit(made, dice.below(1 << 20), dice);
  return made;
}

void Generator::edit(Case& test_case, std::uint64_t number, Dice& dice) const {
  const auto& round = round_of_edits();
  Theme theme;
  if (const auto tensors = tensors_in(test_case.args); !tensors.empty()) {
    theme.dtype = tensors.front()->dtype;
  }
  for (std::size_t tries = 0; tries < round.size(); ++tries, number = dice.below(1 << 20)) {
    const Turn& turn = round[number % round.size()];
    Dice choices(dice.bits(), (number / round.size() * turn.row.weight) + turn.number);
    Draft draft(schema_, theme, workshop_, choices, kLargestSize);
    Case changed = test_case;
    if (turn.row.edit(changed, draft) && fits(changed) && has_valid_aliases(changed)) {
      settle_shared_storage(changed);
      test_case = std::move(changed);
      return;
    }
  }
}

bool Generator::fits(const Case& test_case) const {
  bool fits = true;
  for_each_tensor(test_case.args, [&](const Tensor& tensor) {
    fits = fits && tensor.numel() <= workshop_.max_elements && tensor.rank() <= 8 &&
           (workshop_.target.has_lazy_views || (!tensor.conj && !tensor.neg));
  });
  return fits;
}

}  // namespace atenfuzz
