// Learns which sizes of an example call go together, from the changes that are accepted.
#pragma once

#include <functional>
#include <vector>

#include "harness/case/case.hpp"

namespace atenfuzz {

/// One for each tensor of a call.
using Shapes = std::vector<Shape>;

Shapes shapes_of(const Call& call);

struct Dimension {
  std::size_t tensor = 0;
  std::size_t dim = 0;

  std::int64_t in(const Shapes& shapes) const { return shapes[tensor][dim]; }
  friend bool operator==(const Dimension&, const Dimension&) = default;
};

/// Sizes that change together, each by its own step: a batch, or a width and its half.
struct Axis {
  struct Member {
    Dimension dimension;
    std::int64_t step = 1;
  };
  std::vector<Member> members;
  /// Its sizes are some of the next axis's, and may exceed the others there, as keys may outnumber
  /// queries. They may not fall short of them.
  bool is_excess = false;
  /// If it is the remainder of a size that the next axis takes in steps, it stays under a step.
  std::int64_t most_steps = INT64_MAX;

  bool has(Dimension dimension) const;
  void move(Shapes& shapes, std::int64_t steps) const;
  std::int64_t size_in(const Shapes& shapes) const { return members.front().dimension.in(shapes); }
  /// Moves it until its first member has that size, or the next greater one that it can have.
  void resize(Shapes& shapes, std::int64_t size) const;
};

/// A size that is in no axis must stay as it is.
std::vector<Axis> learn_axes(const Shapes& example,
                             const std::function<bool(const Shapes&)>& accepts);

/// Whether the shapes are the example's, moved along the axes.
bool lies_on_axes(const Shapes& shapes, const Shapes& example, std::span<const Axis> axes);

}  // namespace atenfuzz
