#include "harness/generate/stress.hpp"

#include <algorithm>

#include "harness/generate/twists.hpp"

namespace atenfuzz {
namespace {

/// A theme, and what is then done to the call.
struct Stress {
  Edit twist;
  std::vector<DType> dtypes;
  Shape lengths{0};  // of one dim; with 0 the sizes are ordinary
  Elements elements = Elements::Fractions;
  Arrangement arrangement = Arrangement::Plain;
  bool promotes = false;     // so the overload may take a dtype that it has refused
  bool fills_limit = false;  // with its tensors, since some paths are only for large ones
};

const std::vector<Stress>& stresses() {
  using enum DType;
  using namespace twist;  // NOLINT(google-build-using-namespace)
  static const std::vector floats = {Float32, BFloat16, Float64, Float16};
  static const std::vector inexact = {Float32, Complex64, Float64, BFloat16, Complex128, Float16};
  static const std::vector differentiable = {Float64, Float64, Complex128};
  static const std::vector integers = {Int64, Int32, UInt8, Int8, Int16};
  static const std::vector mixed = {Float32, Int64, BFloat16, Float64, UInt8, Complex64, Bool};
  // Each leaves a tail of 15, a whole period, after vector loops of 16 and 32, or of 64 too.
  static const Shape tailed = {47, 79};
  static const std::vector<Stress> all = {
      {specials_in_body_and_tail, inexact, tailed},
      {limits_in_body_and_tail, inexact, tailed},
      {one_gradient, differentiable},
      {large_mean, floats, {0, 33, 0, 300}},
      {overlapping_strides, mixed},
      // A sum in bfloat16 stops growing at 256 times its terms, and one in float16 at 2,048.
      {long_sum, {BFloat16, Float16, BFloat16, Float32}, {300, 520, 2100}, Elements::Unit},
      {real_among_complex, {Complex128, Complex64}},
      {exact_zeros, differentiable},
      {one_special, inexact, {0, 33, 0, 17}},
      {limits_in_body_and_tail, integers, {47, 143}},
      {singular_matrices, differentiable},
      {mask_out, floats, {0, 0, 17}},
      {channels_last, mixed, {0, 19, 35}, Elements::Fractions, Arrangement::ChannelsLast},
      {other_precision, {Float32, Float64, Float16, BFloat16}, {0, 0, 33}},
      {fractional_scalars, integers, {0, 0, 47, 79}},
      {on_thresholds, floats, {33, 0}, Elements::Whole},

      {zero_factor, floats, {0, 0, 33}},
      {one_gradient, {Float64, Float32, Float64, BFloat16}},
      {integers_among_floats, {Float16, Float64, Float32, BFloat16}, {0, 33}},
      {all_special, inexact, {33, 67, 0, 5}},
      {all_at_a_limit, inexact, {0, 33, 67}},
      {all_at_a_limit, integers, {0, 67}},
      {far_magnitudes, inexact, {33, 0, 67}},
      {constant, mixed, {0, 33, 300}},
      {equal_operands, {Float64, Float32, Int64, Complex64}, {0, 33}},
      {.twist = zero_dim_float, .dtypes = {Bool, UInt8, Float16, Int64}, .promotes = true},
      {misfit_option, {Float32, Float64}},
      {unusual_output_size, {Float32, UInt8, Float64, BFloat16}, {0, 0, 41}},
      {unusual_option, floats, {0, 33, 47}},
      {scalar_out_of_range, {UInt8, Int8, Int16, Int32}},
      {scaled_integers, {Int64}},
      {one_destination, {BFloat16, Float16, Float32}, {0, 300, 520}},
      {.twist = single_element_operand, .dtypes = mixed, .fills_limit = true},
  };
  return all;
}

/// The one whose turn it is, or the next that the overload may take.
std::optional<DType> dtype_for(const Stress& stress, const GeneratorContext& context,
                               const DTypeRecord& record, Rng& choices) {
  const std::int64_t count = std::ssize(stress.dtypes);
  const std::int64_t first = choices.in_turn(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const DType dtype = stress.dtypes[(first + i) % count];
    if (context.allows(dtype) && (stress.promotes || !record.is_refused(dtype))) return dtype;
  }
  return std::nullopt;
}

}  // namespace

Call stress_call(std::uint64_t number, const CallBuilder& builder, OverloadStats& stats, Rng& rng) {
  constexpr int kAttempts = 4;
  constexpr int kLongIdle = 32;
  const auto& all = stresses();
  // A kind that has nothing to do with the overload gives its turn to any other.
  for (int attempt = 1;; ++attempt, number = rng.below(1 << 20)) {
    const Stress& stress = all[number % all.size()];
    const std::uint64_t turn = number / all.size();
    Rng choices(rng.bits(), turn);
    const auto dtype = dtype_for(stress, builder.context, stats.dtypes, choices);
    if (!dtype && attempt < kAttempts) continue;
    // Making a call only to learn again that the twist does not apply would be wasted.
    std::uint8_t& idle = stats.idle_twists.at(number % all.size());
    if (idle == kLongIdle && attempt < kAttempts && !rng.one_in(8)) continue;
    const std::int64_t length =
        std::min(turn == 0 ? stress.lengths.front() : rng.pick(stress.lengths),
                 builder.context.max_elements);
    Theme theme{.extent = length > 0 ? Extent::Long : Extent::Ordinary,
                .arrangement = stress.arrangement,
                .elements = stress.elements,
                .dtype = dtype.value_or(stress.dtypes.front()),
                .length = length};
    if (stress.fills_limit && turn > 0) {
      theme.extent = Extent::Wide;
      theme.volume = builder.context.max_elements;
    }
    // Later turns mix in what the first ones keep apart, since many faults need two things.
    const auto is_mixed_in = [&] { return turn > 1 && rng.one_in(3); };
    if (is_mixed_in()) theme.arrangement = rng.pick(kUnusualArrangements);
    Call made = builder.build(theme, rng);
    const bool is_twisted = builder.apply(stress.twist, made, choices);
    idle = is_twisted ? 0 : std::min(idle + 1, kLongIdle);
    if (!is_twisted && attempt < kAttempts) continue;
    for (const Edit more : {twist::unusual_option, any_twist}) {
      Rng other_choices(rng.bits(), rng.bits());
      if (is_mixed_in()) builder.apply(more, made, other_choices);
    }
    return made;
  }
}

std::uint64_t stress_cases_among(std::uint64_t cases) {
  constexpr std::uint64_t kOpening = 12;  // which tells the dtypes that the overload takes
  constexpr std::uint64_t kShallow = 132;
  const std::uint64_t shallow = std::clamp(cases, kOpening, kShallow) - kOpening;
  return (shallow / 6) + ((std::max(cases, kShallow) - kShallow) / 3);
}

bool any_twist(Call& call, Draft& draft) { return draft.rng.pick(stresses()).twist(call, draft); }

}  // namespace atenfuzz
