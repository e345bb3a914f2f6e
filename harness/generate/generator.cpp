#include "harness/generate/generator.hpp"

#include "harness/generate/huge_offsets.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {

Generator::Generator(const Schema& schema, const Workshop& workshop, std::uint64_t seed,
                     Experience& experience)
    : composer_(schema, workshop),
      seed_(Dice(seed).bits() ^ stable_hash(schema.op)),
      experience_(experience) {}

Case Generator::make(std::uint64_t index) {
  const std::uint64_t earlier = huge_cases_among(index);
  if (huge_cases_among(index + 1) == earlier) return make_usual(index - earlier);
  constexpr int kAttempts = 8;
  Dice dice(Dice(~seed_ + earlier).bits());
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::optional<Case> made = experience_.accepted.pick(dice, composer_.workshop.catalog);
    if (made && give_huge_offsets(*made, earlier, dice)) return std::move(*made);
  }
  // With no tensor to spread, it takes a usual case that would have come much later.
  return make_usual(dice.below(1 << 20));
}

Case Generator::make_usual(std::uint64_t index) {
  constexpr std::uint64_t kOpening = 12;  // fresh cases alone, to have something to edit
  Dice dice(Dice(seed_ + index).bits());
  bool is_first = true;
  return experience_.hazards.draw(dice, [&] {
    // A later attempt looks somewhere else altogether.
    const std::uint64_t slot = std::exchange(is_first, false) ? index : dice.below(1 << 20);
    const std::uint64_t pair = slot < kOpening ? slot : (slot + kOpening) / 2;
    return slot < kOpening || slot % 2 == 0 ? fresh(pair, dice) : edited(pair - kOpening, dice);
  });
}

Case Generator::make_valid(std::uint64_t index,
                           const std::function<Validity(const Case&)>& validity_of) {
  constexpr int kAttempts = 32;
  Dice dice(Dice(seed_ + index).bits());
  Case second_best;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Case made = fresh(attempt == 0 ? index : dice.below(1 << 20), dice);
    if (dice.real(0, 1) >= experience_.hazards.allowance(made)) continue;
    const std::uint64_t earlier = huge_cases_among(index);
    if (attempt == 0 && huge_cases_among(index + 1) > earlier)
      give_huge_offsets(made, earlier, dice);
    const Validity validity = validity_of(made);
    if (validity == Validity::Valid) return made;
    // The reference cannot see a lazy conjugate, which is the likeliest reason for a rejection.
    const bool is_lazy = std::ranges::any_of(tensors_in(made.args), &Tensor::conj);
    if (validity == Validity::MayBeRejected && !is_lazy) second_best = std::move(made);
  }
  dtype_on_trial_.reset();
  return second_best;
}

void Generator::learn(const Case& test_case, const Outcome& outcome) {
  const bool is_wanted = is_parent_wanted_ && is_good_parent(test_case, outcome);
  const bool is_news = dtype_on_trial_ && !experience_.dtypes.is_taken(*dtype_on_trial_);
  // What becomes of a large call depends on the machine, and the cases that follow must not.
  if ((!is_wanted && !is_news && !experience_.hazards.any()) || has_large_argument(test_case)) {
    return;
  }
  experience_.hazards.add(test_case, false);
  if (is_news) experience_.dtypes.add(*dtype_on_trial_, outcome);
  if (is_wanted) experience_.accepted.add(test_case);
}

Case Generator::fresh(std::uint64_t number, Dice& dice) {
  Theme theme =
      theme_at(number, composer_.workshop.target.dtypes, composer_.workshop.max_elements, dice);
  dtype_on_trial_ = experience_.dtypes.put_on_trial(theme, dice);
  // The edges are found as well from a small parent, and sooner. Later on, few new ones are needed.
  constexpr std::uint64_t kEarly = 256;
  is_parent_wanted_ = number < kEarly ? theme.extent != Extent::Wide
                                      : theme.extent < Extent::Long && dice.one_in(3);
  return composer_.compose(theme, dice);
}

Case Generator::edited(std::uint64_t number, Dice& dice) {
  std::optional<Case> base = experience_.accepted.pick(dice, composer_.workshop.catalog);
  // An edit of a refused call may find the way in, or a fault that comes before the refusal.
  Case made = base && !dice.one_in(8) ? std::move(*base) : fresh(number, dice);
  dtype_on_trial_.reset();
  is_parent_wanted_ = number < Composer::round_length() || dice.one_in(8);
  composer_.edit(made, number, dice);
  // Some faults need two things wrong, the second of which hides the first from a check.
  while (number >= Composer::round_length() && dice.one_in(3)) {
    composer_.edit(made, dice.below(1 << 20), dice);
  }
  return made;
}

}  // namespace atenfuzz
