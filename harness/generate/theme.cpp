#include "harness/generate/theme.hpp"

#include <algorithm>
#include <bit>

namespace atenfuzz {
namespace {

constexpr std::array kCommonDTypes = {DType::Float32,    DType::Float64,   DType::Int64,
                                      DType::Float16,    DType::Complex64, DType::Bool,
                                      DType::BFloat16,   DType::UInt8,     DType::Int32,
                                      DType::Complex128, DType::Int8,      DType::Int16};

struct Round {
  Extent extent;
  std::optional<Arrangement> arrangement;  // if absent, any unusual one
  bool rare_dtypes = false;
};

/// Ordinary cases lead, because the edits of other cases start from those that are accepted.
constexpr Round kRounds[] = {
    {Extent::Ordinary, Arrangement::Plain},
    {Extent::Empty, Arrangement::NumPy},
    {Extent::Empty, Arrangement::Plain},
    {Extent::ZeroDim, Arrangement::Plain},
    {Extent::Ordinary},
    {Extent::Single},
    {Extent::Empty},
    {Extent::Ordinary, Arrangement::Plain, true},
    {Extent::Long},
    {Extent::Empty, Arrangement::Plain},
    {Extent::Single, Arrangement::Plain},
    {Extent::ZeroDim},
    {Extent::Ordinary, Arrangement::Plain},
    {Extent::Ordinary},
    {Extent::Long, Arrangement::Plain},
    {Extent::Empty, Arrangement::NumPy, true},
    {Extent::Ordinary, Arrangement::ChannelsLast},
    {Extent::Wide, Arrangement::Plain},
    {Extent::Wide},
};

}  // namespace

Theme theme_at(std::uint64_t number, std::span<const DType> dtypes, std::int64_t max_elements,
               Rng& rng) {
  const std::uint64_t position = number % kCommonDTypes.size();
  const std::uint64_t lap = number / kCommonDTypes.size() / std::size(kRounds);
  const Round* round = &kRounds[number / kCommonDTypes.size() % std::size(kRounds)];
  const auto rounds_before = [&](const Round* end) {
    return std::ranges::count(std::begin(kRounds), end, round->extent, &Round::extent);
  };
  const std::uint64_t earlier = (lap * rounds_before(std::end(kRounds))) + rounds_before(round);

  Theme theme{.extent = round->extent,
              .arrangement = round->arrangement.value_or(rng.pick(kUnusualArrangements)),
              // Rotating the dtypes pairs each with every turn in the end.
              .dtype = kCommonDTypes.at((position + earlier) % kCommonDTypes.size()),
              .turn = (earlier * kCommonDTypes.size()) + position};
  const auto rare = dtypes.subspan(kCommonDTypes.size());
  if (round->rare_dtypes && !rare.empty()) {
    theme.dtype = rare[(position + (lap * kCommonDTypes.size())) % rare.size()];
  }
  if (number >= kCommonDTypes.size()) {
    theme.elements = rng.pick({Elements::Fractions, Elements::Fractions, Elements::Whole,
                               Elements::Unit, Elements::Special, Elements::NonFinite});
  }
  // Under a low limit a wide shape could only repeat the long ones.
  constexpr std::int64_t kLeastForWide = 256;
  if (theme.extent == Extent::Wide && max_elements < kLeastForWide) theme.extent = Extent::Ordinary;
  if (theme.extent == Extent::Wide) {
    // The largest cross LibTorch's grain size, if the limit lets them. They are slow, and so rare.
    theme.volume =
        rng.one_in(12) ? max_elements : std::min(max_elements, std::int64_t{64} << rng.below(4));
  }
  return theme;
}

std::int64_t vector_size(std::int64_t most, Rng& rng) {
  const int widest = std::bit_width(static_cast<std::uint64_t>(most)) - 1;
  const std::int64_t width = std::int64_t{1} << rng.between(std::min(2, widest), widest);
  return std::clamp<std::int64_t>(width + rng.pick<std::int64_t>({0, 0, 1, -1, 3, (width / 2) + 1}),
                                  1, most);
}

}  // namespace atenfuzz
