// The plan that sorting and the order statistics share: the elements of each slice, in order.
#pragma once

#include <cstdint>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/ops/reduction/reduction.hpp"
#include "reference_impl/ops/reduction/ties.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// A NaN sorts above every number.
ATENFUZZ_HOST_DEVICE inline bool sorts_before(const Element& a, const Element& b,
                                              bool descending = false) {
  const Element& low = descending ? b : a;
  const Element& high = descending ? a : b;
  return low < high || (high.is_nan() && !low.is_nan());
}

/// A slice, as a stable sort leaves it.
struct RankedSlice {
  View slice;
  const std::int64_t* order;

  ATENFUZZ_HOST_DEVICE std::int64_t size() const { return slice.count(); }

  ATENFUZZ_OUT_OF_LINE Element operator[](std::int64_t rank) const {
    return slice.flat(order[rank]);
  }

  /// Where the element of a rank came from, unless another one equals it.
  ATENFUZZ_HOST_DEVICE Element index(std::int64_t rank) const {
    const RankedSlice& sorted = *this;
    return index_unless_tied(order[rank],
                             (rank > 0 && same_value(sorted[rank - 1], sorted[rank])) ||
                                 (rank + 1 < size() && same_value(sorted[rank + 1], sorted[rank])));
  }

  /// How many elements come before the NaNs, in ascending order.
  ATENFUZZ_HOST_DEVICE std::int64_t numbers() const {
    std::int64_t count = size();
    while (count > 0 && (*this)[count - 1].is_nan()) --count;
    return count;
  }
};

struct RankedSlices {
  ReducedSlices slices;
  const std::int64_t* order;

  ATENFUZZ_HOST_DEVICE RankedSlice operator[](const Index& at) const {
    return {slices[at], order + (slices.kept.position(at) * slices.reduced.count())};
  }

  /// The slice through an index of the input, where `axis` is reduced and kept.
  ATENFUZZ_HOST_DEVICE RankedSlice through(Index at, int axis) const {
    at[axis] = 0;
    return (*this)[at];
  }
};

/// A reduction whose slices are sorted first.
class Ranking : public Reduction {
 public:
  Ranking(Call& call, const Tensor& self, DimSet dims, bool keepdim, bool descending = false);
  Ranking(const Ranking&) = delete;
  Ranking& operator=(const Ranking&) = delete;

  /// Valid for as long as the ranking lives.
  [[nodiscard]] RankedSlices ranked() const { return ranked_; }

 private:
  Integers order_;
  RankedSlices ranked_;
};

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
