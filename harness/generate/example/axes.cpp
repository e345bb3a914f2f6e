#include "harness/generate/example/axes.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace atenfuzz {
namespace {

using Dimensions = std::vector<Dimension>;

class AxisSearch {
 public:
  AxisSearch(const Shapes& example, const std::function<bool(const Shapes&)>& accepts)
      : example_(example), accepts_(accepts) {}

  /// The fewest sizes with which this one can change. Equal ones are the likeliest.
  std::optional<Axis> around(Dimension pivot) {
    const std::int64_t size = pivot.in(example_);
    const auto others_that = [&](const auto& test) {
      Dimensions found;
      for (std::size_t tensor = 0; tensor < example_.size(); ++tensor) {
        for (std::size_t dim = 0; dim < example_[tensor].size(); ++dim) {
          if (Dimension{tensor, dim} != pivot && test(example_[tensor][dim]))
            found.push_back({tensor, dim});
        }
      }
      return found;
    };
    const Dimensions equal = others_that([&](std::int64_t it) { return it == size; });
    const Dimensions unequal = others_that([&](std::int64_t it) { return it != size && it > 1; });
    const Dimensions multiples = others_that([&](std::int64_t it) {
      return it != size && it > 1 && size > 1 && (it % size == 0 || size % it == 0);
    });
    Dimensions with_equal = equal;
    with_equal.insert(with_equal.begin(), pivot);
    Dimensions related = equal;
    related.insert(related.end(), multiples.begin(), multiples.end());

    std::optional<Axis> found = among({pivot}, equal, &AxisSearch::by_one);
    if (!found) found = among({pivot}, related, &AxisSearch::in_proportion);
    if (!found) found = among(with_equal, unequal, &AxisSearch::by_one);
    if (!found) found = among(with_equal, multiples, &AxisSearch::in_proportion);
    if (!found) found = among({pivot}, unequal, &AxisSearch::by_one);
    if (!found) found = among({pivot}, unequal, &AxisSearch::by_stride);
    return found;
  }

  /// Some of an axis's sizes that can grow without the others.
  std::optional<Axis> excess_in(const Axis& axis) const {
    constexpr std::size_t kMostMembers = 6;
    const std::size_t count = axis.members.size();
    // A size of one would be broadcast.
    if (count > kMostMembers || axis.size_in(example_) == 1) return std::nullopt;
    for (std::size_t subset = 1; subset + 1 < std::size_t{1} << count; ++subset) {
      Dimensions chosen;
      for (std::size_t i = 0; i < count; ++i) {
        if ((subset >> i) % 2 == 1) chosen.push_back(axis.members[i].dimension);
      }
      if (auto found = by_one(chosen)) return found;
      if (auto found = in_proportion(chosen)) return found;
    }
    for (const auto& [dimension, step] : axis.members) {
      Axis remainder{.members = {{dimension}}, .most_steps = step - 1};
      Shapes shapes = example_;
      remainder.move(shapes, 1);
      if (count > 1 && step > 1 && accepts_(shapes)) return remainder;
    }
    return std::nullopt;
  }

 private:
  using Attempt = std::optional<Axis> (AxisSearch::*)(const Dimensions&) const;

  /// Tries `chosen` with each subset of the pool, the smallest first, and last with all of it.
  std::optional<Axis> among(const Dimensions& chosen, const Dimensions& pool,
                            Attempt attempt) const {
    int attempts_left = 160;
    for (std::size_t count = 0; count <= pool.size(); ++count) {
      std::vector<char> is_taken(pool.size());
      std::fill_n(is_taken.begin(), count, 1);
      do {
        if (--attempts_left < 0 && count < pool.size()) break;
        Dimensions all = chosen;
        for (std::size_t i = 0; i < pool.size(); ++i) {
          if (is_taken[i] != 0) all.push_back(pool[i]);
        }
        if (auto axis = (this->*attempt)(all)) return axis;
      } while (std::ranges::prev_permutation(is_taken).found);
    }
    return std::nullopt;
  }

  /// One step may be accepted by luck, as where a size is halved and rounded down.
  bool is_accepted(const Axis& axis) const {
    return std::ranges::all_of(std::array{1, 2}, [&](std::int64_t steps) {
      Shapes shapes = example_;
      axis.move(shapes, steps);
      return accepts_(shapes);
    });
  }

  std::optional<Axis> by_one(const Dimensions& dimensions) const {
    Axis axis;
    for (const Dimension dimension : dimensions) axis.members.push_back({dimension});
    return is_accepted(axis) ? std::optional(axis) : std::nullopt;
  }

  /// As the input of a strided window grows beside its output. The first is the input's.
  std::optional<Axis> by_stride(const Dimensions& dimensions) const {
    Axis axis;
    for (const Dimension dimension : dimensions) axis.members.push_back({dimension});
    axis.members.front().step = 2;
    return is_accepted(axis) ? std::optional(axis) : std::nullopt;
  }

  std::optional<Axis> in_proportion(const Dimensions& dimensions) const {
    std::int64_t divisor = 0;
    for (const Dimension dimension : dimensions)
      divisor = std::gcd(divisor, dimension.in(example_));
    const auto in_parts = [&](std::int64_t parts) {
      Axis axis;
      for (const Dimension dimension : dimensions)
        axis.members.push_back({dimension, dimension.in(example_) / parts});
      return axis;
    };
    if (divisor == 0 || !is_accepted(in_parts(1))) return std::nullopt;
    for (std::int64_t parts = divisor; parts > 1; --parts) {
      if (divisor % parts == 0 && is_accepted(in_parts(parts))) return in_parts(parts);
    }
    return in_parts(1);
  }

  const Shapes& example_;
  const std::function<bool(const Shapes&)>& accepts_;
};

std::ptrdiff_t count_having(std::span<const Axis> axes, Dimension dimension) {
  return std::ranges::count_if(axes, [&](const Axis& axis) { return axis.has(dimension); });
}

}  // namespace

Shapes shapes_of(const Call& call) {
  Shapes shapes;
  for_each_tensor(call, [&](const Tensor& tensor) { shapes.push_back(tensor.shape); });
  return shapes;
}

bool Axis::has(Dimension dimension) const {
  return std::ranges::count(members, dimension, &Member::dimension) > 0;
}

void Axis::move(Shapes& shapes, std::int64_t steps) const {
  for (const auto& [dimension, step] : members)
    shapes[dimension.tensor][dimension.dim] += steps * step;
}

void Axis::resize(Shapes& shapes, std::int64_t size) const {
  const std::int64_t step = members.front().step;
  const std::int64_t change = size - size_in(shapes);
  move(shapes, (change > 0 ? change + step - 1 : change) / step);
  const auto is_negative = [&](const Member& it) { return it.dimension.in(shapes) < 0; };
  while (std::ranges::any_of(members, is_negative)) move(shapes, 1);
}

std::vector<Axis> learn_axes(const Shapes& example,
                             const std::function<bool(const Shapes&)>& accepts) {
  std::vector<Axis> axes;
  AxisSearch search(example, accepts);
  for (std::size_t tensor = 0; tensor < example.size(); ++tensor) {
    for (std::size_t dim = 0; dim < example[tensor].size(); ++dim) {
      // Any size of one but the batch's is likely to be there for broadcasting.
      const bool is_for_broadcasting = example[tensor][dim] == 1 && tensor + dim > 0;
      if (is_for_broadcasting || count_having(axes, {tensor, dim}) > 0) continue;
      std::optional<Axis> axis = search.around({tensor, dim});
      if (!axis) continue;
      if (std::optional<Axis> excess = search.excess_in(*axis)) {
        std::ranges::stable_partition(
            axis->members, [&](const Axis::Member& it) { return !excess->has(it.dimension); });
        axes.emplace_back(std::move(*excess)).is_excess = true;
      }
      axes.push_back(std::move(*axis));
    }
  }
  return axes;
}

bool lies_on_axes(const Shapes& shapes, const Shapes& example, std::span<const Axis> axes) {
  if (!std::ranges::equal(shapes, example, {}, &Shape::size, &Shape::size)) return false;
  Shapes moved = example;
  // No earlier axis has an axis's first member, so going backwards settles each for good.
  for (const Axis& axis : axes | std::views::reverse) {
    const auto& [dimension, step] = axis.members.front();
    axis.move(moved, (dimension.in(shapes)-dimension.in(moved)) / step);
  }
  return moved == shapes;
}

}  // namespace atenfuzz
