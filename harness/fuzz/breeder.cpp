#include "harness/fuzz/breeder.hpp"

#include <algorithm>

#include "harness/case/read_json.hpp"
#include "harness/case/write_json.hpp"
#include "harness/triage/minimize.hpp"

namespace atenfuzz {
namespace {

std::optional<Case> parent_in(std::string_view text, const Catalog& catalog) {
  try {
    return is_blank(text) ? std::nullopt : std::optional(case_in_text(text, catalog));
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// A few of the minimizer's steps, taken blindly: `-minimize_crash` is the judge.
Case somewhat_smaller(Case test_case, Dice& dice) {
  const std::int64_t rarity = dice.pick({2, 6, 20});
  std::int64_t steps = dice.pick({1, 1, 2, 6});
  return minimize(std::move(test_case),
                  [&](const Case&) { return dice.one_in(rarity) && steps-- > 0; });
}

}  // namespace

Case case_in_text(std::string_view text, const Catalog& catalog) {
  const Json json = parse_json(text, "the input");
  return read_case(case_in(Field(json, "the input")), catalog);
}

Breeder::Breeder(const Settings& settings, std::vector<const Schema*> overloads,
                 const Path& scratch)
    : settings_(settings),
      overloads_(std::move(overloads)),
      lab_(settings, scratch, std::bind_front(&Breeder::breed_in_worker, this)) {}

std::string_view Breeder::breed(std::string_view kept, std::string_view other, std::size_t most,
                                std::uint64_t seed) {
  Order& order = *order_;
  order.seed = seed;
  order.most = std::min(most, order.child.size());
  order.kept_size = kept.size();
  order.child_size = 0;
  lab_.perform(std::string(kept) += other, *overloads_.front(), Lab::Wait::Briefly,
               [](const Fault&) {});
  return {order.child.data(), order.child_size};
}

void Breeder::breed_in_worker(std::string_view parents, Attendant& attendant) const {
  Order& order = *order_;
  const Bench& bench = settings_.bench;
  const Workshop workshop{bench.catalog, bench.target, settings_.max_elements,
                          std::bind_front(&Attendant::probe, &attendant)};
  const std::optional<Case> kept = parent_in(parents.substr(0, order.kept_size), bench.catalog);
  Dice dice(Dice(order.seed).bits());

  // libFuzzer asks for less than it gives only when it minimizes.
  const Case child = kept && order.kept_size > order.most
                         ? somewhat_smaller(*kept, dice)
                         : child_of(kept, parent_in(parents.substr(order.kept_size), bench.catalog),
                                    workshop, dice);
  const std::string text = compact(to_json(child));
  if (text.size() <= order.most) order.child_size = text.copy(order.child.data(), text.size());
}

Case Breeder::child_of(const std::optional<Case>& kept, const std::optional<Case>& other,
                       const Workshop& workshop, Dice& dice) const {
  const bool is_ours = kept && std::ranges::count(overloads_, kept->schema) > 0;
  const bool stays = is_ours && !dice.one_in(4);
  const Mutator mutator(stays ? *kept->schema : *dice.pick(overloads_), workshop);
  std::optional<Case> child;
  if (!stays) {
    if (kept && dice.one_in(3)) child = mutator.carry_over(*kept, dice);
  } else if (other && dice.one_in(4)) {
    child = mutator.splice(*kept, *other, dice);
  } else if (dice.one_in(4)) {
    child = mutator.retype(
        *kept, reference::kAllDTypes.at(dice.below(reference::kComputedDTypeCount)), dice);
  }
  if (child) return std::move(*child);
  if (!stays) return mutator.composer().compose(mutator.any_theme(dice), dice);
  return dice.one_in(3) ? mutator.provoke(*kept, dice) : mutator.vary(*kept, dice);
}

}  // namespace atenfuzz
