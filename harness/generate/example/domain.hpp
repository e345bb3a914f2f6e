// The calls that are like one example: the same ranks, dtypes and other arguments, with other
// sizes, layouts and values.
#pragma once

#include <vector>

#include "harness/generate/example/values.hpp"

namespace atenfuzz {

class Domain {
 public:
  struct Options {
    Features left_out;
    std::vector<DType> dtypes;          // that the floating tensors may have besides their own
    std::vector<std::int64_t> numbers;  // integer arguments that the call does not show
    std::set<std::size_t> written;      // likewise, the tensors that it writes
    std::int64_t max_elements = 0;      // of a tensor
  };

  /// Learns from what `probe` accepts.
  Domain(Call example, Options options, const Probe& probe);

  const Call& example() const { return example_; }
  std::span<const Axis> axes() const { return axes_; }
  std::span<const Role> roles() const { return roles_; }

  struct Draw {
    Call call;
    std::size_t axis = 0;  // the one that may be long, if there are any
  };
  /// No axis is longer than its ceiling.
  Draw draw(std::span<const std::int64_t> ceilings, Rng& rng) const;
  /// With values like the example's.
  Call resized(const Shapes& shapes, Values values, Rng& rng) const;

  /// So that minimizing stays among the calls that could have been drawn.
  bool admits(const Call& call) const;
  bool has_repeated_index(const Call& call) const;

 private:
  bool allows(Feature feature) const { return !options_.left_out.contains(feature); }
  void choose_among_bounds(std::size_t position, const Probe& probe);
  Shapes draw_shapes(std::size_t focus, std::span<const std::int64_t> ceilings, Rng& rng) const;
  Values draw_values(const Role& role, Rng& rng) const;
  void draw_layout(Tensor& tensor, Rng& rng) const;
  /// The dtype that `dtypes` may replace.
  std::optional<DType> floating_dtype() const;

  Call example_;
  Options options_;
  std::vector<Role> roles_;
  std::vector<Axis> axes_;
};

}  // namespace atenfuzz
