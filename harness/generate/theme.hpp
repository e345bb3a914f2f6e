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
};

struct Theme {
  Extent extent = Extent::Ordinary;
  Arrangement arrangement = Arrangement::Plain;
  Elements elements = Elements::Fractions;
  DType dtype = DType::Float32;
  /// Counts the themes of this extent. It picks the rank, and where the zeros are.
  std::uint64_t turn = 0;
};

/// The theme of an overload's `number`th fresh case. Each edge is tried with every common dtype,
/// the most telling edges first. `dtypes` are the target's.
Theme theme_at(std::uint64_t number, std::span<const DType> dtypes, Dice& dice);

}  // namespace atenfuzz
