#include "harness/generate/generator.hpp"

#include "harness/generate/huge_offsets.hpp"
#include "harness/generate/mutator.hpp"
#include "harness/generate/scaled_down.hpp"
#include "harness/generate/stress.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {

Generator::Generator(const Schema& schema, const GeneratorContext& context, std::uint64_t seed,
                     OverloadStats& stats, AcceptedCalls& accepted, std::span<const Call> examples)
    : builder_(schema, context),
      programs_(builder_, stats),
      seed_(Rng(seed).bits() ^ stable_hash(schema.op)),
      stats_(stats),
      accepted_(accepted),
      examples_(examples) {}

Case Generator::make(std::uint64_t index) {
  Rng rng(Rng(seed_ - index).bits());
  is_program_ = programs_.is_due(index);
  if (!is_program_) {
    // Single calls have a sequence of their own, which does not depend on the programs among them.
    Case made = make_call(index - stats_.programs);
    builder_.restrict_dtypes(made.last(), rng);
    return made;
  }
  const auto parent = [&] { return accepted_.pick(rng, builder_.context.catalog); };
  Case program = stats_.program_backoff.draw(rng, [&] { return programs_.make(parent, rng); });
  ++stats_.programs;
  return program;
}

Case Generator::make_call(std::uint64_t index) {
  const std::uint64_t earlier = huge_cases_among(index);
  if (huge_cases_among(index + 1) == earlier) return make_small(index - earlier);
  constexpr int kAttempts = 8;
  Rng rng(Rng(~seed_ + earlier).bits());
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::optional<Call> made = accepted_.pick(rng, builder_.context.catalog);
    if (made && give_huge_offsets(*made, earlier, rng)) return Case(std::move(*made));
  }
  // With no tensor to spread, it takes a usual case that would have come much later.
  return make_usual(rng.below(1 << 20));
}

Case Generator::make_small(std::uint64_t index) {
  const std::uint64_t earlier = stress_cases_among(index);
  if (!examples_.empty()) return make_usual(index);
  if (stress_cases_among(index + 1) == earlier) return make_usual(index - earlier);
  // The usual cases learn nothing from these, and so come as they would without them.
  dtype_on_trial_.reset();
  is_parent_wanted_ = false;
  Rng rng(Rng(~seed_ - index).bits());
  bool is_first = true;
  return stats_.backoff.draw(rng, [&] {
    const std::uint64_t number = std::exchange(is_first, false) ? earlier : rng.below(1 << 20);
    return Case(stress_call(number, builder_, stats_, rng));
  });
}

Case Generator::make_usual(std::uint64_t index) {
  constexpr std::uint64_t kOpening = 12;  // fresh cases alone, to have something to edit
  Rng rng(Rng(seed_ + index).bits());
  bool is_first = true;
  return stats_.backoff.draw(rng, [&] {
    // A later attempt looks somewhere else altogether.
    const std::uint64_t slot = std::exchange(is_first, false) ? index : rng.below(1 << 20);
    const std::uint64_t pair = slot < kOpening ? slot : (slot + kOpening) / 2;
    return Case(slot < kOpening || slot % 2 == 0 ? fresh(pair, rng) : edited(pair - kOpening, rng));
  });
}

std::optional<Call> Generator::make_valid(std::uint64_t index,
                                          const std::function<Validity(const Call&)>& validity_of) {
  constexpr int kAttempts = 32;
  Rng rng(Rng(seed_ + index).bits());
  std::optional<Call> second_best;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Call made = fresh(attempt == 0 ? index : rng.below(1 << 20), rng);
    builder_.restrict_dtypes(made, rng);
    if (rng.real(0, 1) >= stats_.backoff.allowance(Case(made))) continue;
    const std::uint64_t earlier = huge_cases_among(index);
    if (attempt == 0 && huge_cases_among(index + 1) > earlier)
      give_huge_offsets(made, earlier, rng);
    const Validity validity = validity_of(made);
    if (validity == Validity::Valid) return made;
    // The reference cannot see a lazy conjugate, which is the likeliest reason for a rejection.
    const bool is_lazy = std::ranges::any_of(tensors_in(made.args), &Tensor::conj);
    if (validity == Validity::Unknown && !is_lazy) second_best = std::move(made);
  }
  dtype_on_trial_.reset();
  return second_best;
}

void Generator::learn(const Case& test_case, const Observation& outcome) {
  if (is_program_) {
    // What becomes of a large call depends on the machine, and the cases that follow must not.
    if (has_large_argument(test_case)) return;
    if (test_case.is_program()) stats_.program_backoff.add(test_case, false);
    return programs_.learn(outcome);
  }
  const Call& call = test_case.last();
  const bool is_wanted = is_parent_wanted_ && is_good_parent(test_case, outcome);
  const bool is_news = dtype_on_trial_ && !stats_.dtypes.is_taken(*dtype_on_trial_);
  // What becomes of a large call depends on the machine, and the cases that follow must not.
  if ((!is_wanted && !is_news && !stats_.backoff.any()) || has_large_argument(call)) {
    return;
  }
  stats_.backoff.add(test_case, false);
  if (is_news) stats_.dtypes.add(*dtype_on_trial_, outcome);
  if (is_wanted) accepted_.add(call);
}

/// Each example comes first as it is, and then with its values, layouts or dtype varied.
Call Generator::from_example(std::uint64_t number, Rng& rng) {
  const GeneratorContext& context = builder_.context;
  Call made = scaled_down(examples_[number % examples_.size()], context.max_elements, rng);
  is_parent_wanted_ = true;
  if (number < examples_.size()) return made;
  const Mutator mutator(builder_.schema, context);
  if (rng.one_in(3)) made = mutator.retype(made, mutator.any_theme(rng).dtype, rng).value_or(made);
  if (rng.one_in(2)) return mutator.vary(std::move(made), rng);
  Rng choices(rng.bits(), rng.bits());
  builder_.apply(any_twist, made, choices);
  return made;
}

Call Generator::fresh(std::uint64_t number, Rng& rng) {
  if (!examples_.empty()) return from_example(number, rng);
  Theme theme =
      theme_at(number, builder_.context.target.dtypes, builder_.context.max_elements, rng);
  dtype_on_trial_ = stats_.dtypes.put_on_trial(theme, rng);
  // The edges are found as well from a small parent, and sooner. Later on, few new ones are needed.
  constexpr std::uint64_t kEarly = 256;
  is_parent_wanted_ =
      number < kEarly ? theme.extent != Extent::Wide : theme.extent < Extent::Long && rng.one_in(3);
  return builder_.build(theme, rng);
}

Call Generator::edited(std::uint64_t number, Rng& rng) {
  std::optional<Call> base = accepted_.pick(rng, builder_.context.catalog);
  // An edit of a refused call may find the way in, or a fault that comes before the refusal.
  Call made = base && !rng.one_in(8) ? std::move(*base) : fresh(number, rng);
  dtype_on_trial_.reset();
  is_parent_wanted_ = number < CallBuilder::round_length() || rng.one_in(8);
  builder_.edit(made, number, rng);
  // Some faults need two things wrong, the second of which hides the first from a check.
  while (number >= CallBuilder::round_length() && rng.one_in(3)) {
    builder_.edit(made, rng.below(1 << 20), rng);
  }
  return made;
}

}  // namespace atenfuzz
