// Learns what each tensor of an example call holds: numbers, flags, or indices and their range.
#pragma once

#include <functional>
#include <vector>

#include "harness/case/observation.hpp"
#include "harness/generate/example/axes.hpp"

namespace atenfuzz {

using Probe = std::function<Observation(const Call&)>;

struct Role {
  enum class Kind : std::uint8_t { Real, Integer, Flag, Index };

  Kind kind = Kind::Real;
  bool is_sorted = false;    // along its last dimension
  bool takes_masks = false;  // minus infinity stands for an element that is left out
  bool is_written = false;

  // Of an index, a length or an offset.
  std::vector<Dimension> bounds;  // it stays below each of these sizes, plus `slack`
  std::int64_t slack = 0;         // with no bounds, it stays below this
  bool may_be_negative = false;
  bool starts_at_zero = false;
  bool ends_at_bound = false;
  std::vector<std::int64_t> sentinels;  // outside the range, such as an index to ignore

  /// One more than the greatest index.
  std::int64_t end(const Shapes& shapes) const;
  /// Whether a tensor that is accepted still means what the example's does.
  bool admits(const Tensor& tensor, const Shapes& shapes) const;
};

/// `numbers` are the call's other integer arguments.
std::vector<Role> learn_roles(const Call& example, std::span<const std::int64_t> numbers,
                              const Probe& probe);

/// Along its last dimension.
void sort_rows(Tensor& tensor);

}  // namespace atenfuzz
