// What a fresh case is about: which edge, dtype, arrangement and values.
#pragma once

#include <cstdint>
#include <span>

#include "harness/generate/arrangement.hpp"
#include "harness/generate/elements.hpp"

namespace atenfuzz {

enum class Extent : std::uint8_t {
  Ordinary,
  Empty,
  ZeroDim,  // or the lowest rank that the operator takes
  Single,   // sizes of one
  Long,     // one size that crosses vector widths
  Wide,     // several such sizes, and about `Theme::volume` elements
};

struct Theme {
  Extent extent = Extent::Ordinary;
  Arrangement arrangement = Arrangement::Plain;
  Elements elements = Elements::Fractions;
  DType dtype = DType::Float32;
  /// Counts the themes of this extent. It picks the rank, and where the zeros are.
  std::uint64_t turn = 0;
  std::int64_t volume = 0;
  std::int64_t length = 0;  // of the long size, if it is not left to chance
};

/// The theme of an overload's `number`th fresh case. Each edge is tried with every common dtype,
/// the most telling edges first. `dtypes` are the target's.
Theme theme_at(std::uint64_t number, std::span<const DType> dtypes, std::int64_t max_elements,
               Rng& rng);

/// A size at or beside a multiple of some vector's width, and at most `most`.
std::int64_t vector_size(std::int64_t most, Rng& rng);

}  // namespace atenfuzz
