// Fills a tensor with values that suit its role.
#pragma once

#include <set>

#include "harness/generate/example/roles.hpp"
#include "harness/generate/rng.hpp"

namespace atenfuzz {

enum class Values : std::uint8_t {
  Copied,    // rows of the example
  Ordinary,  // spread as the example's are
  Normal,
  OneSign,
  Large,
  LargeMean,
  Tiny,
  Outlier,
  Rising,
  Unit,  // from 0 to 1, with both ends
  Ties,
  Constant,
  ZeroRows,
  Masked,     // with minus infinity
  NonFinite,  // NaN and infinities
};

/// What a user can leave out of the inputs.
enum class Feature : std::uint8_t {
  Empty,
  Strided,
  Offset,
  Expanded,
  NumPy,
  Extreme,
  Ties,
  Masks,
  NaN,
  Negative,
  RepeatedIndices,
  StridedGradient,
};

inline auto names_of(Feature /*feature*/) {
  return std::to_array<std::string_view>({"empty", "strided", "offset", "expanded", "numpy",
                                          "extreme", "ties", "masks", "nan", "negative",
                                          "repeated-indices", "strided-gradient"});
}

using Features = std::set<Feature>;

/// `end` is one more than the greatest index, if it holds indices.
Tensor filled(const Tensor& example, Shape shape, const Role& role, std::int64_t end, Values values,
              const Features& left_out, Rng& rng);

}  // namespace atenfuzz
