// The plan that the indexing operators share: which elements of a tensor are read or written.
//
// An operator turns its indices into a `Selection`, on the host, since they decide whether the call
// is valid. The views here are host views too. Kernels then move and combine the elements.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// Elements of a tensor, arranged in a shape of their own.
struct Selection {
  /// The position of a value that is not to be written anywhere.
  static constexpr std::int64_t kNowhere = -1;

  Shape shape;
  Integers positions;  // row-major, in the tensor
};

/// The selection that has `std::int64_t position(const Index&)` at each index of `shape`.
template <class Position>
Selection select_each(Shape shape, Position position) {
  admit(shape);
  const IndexSpace space(shape);
  if (space.count() > kMaxElements) decline("the call is too much work");
  Integers positions(space.count());
  Index at{};
  for (std::int64_t& each : positions) {
    each = position(at);
    space.advance(at);
  }
  return {std::move(shape), std::move(positions)};
}

/// Whole slices of a tensor of that shape. A zero-dim one has a dimension of size one.
Selection slices_along(Sizes shape, int axis, Sizes entries);

/// The elements where the mask is not zero, as a vector.
Selection where_nonzero(const View& mask);

/// An output that holds the selected elements.
ExpectedTensor read_selected(Call& call, const View& input, const Selection& selection);

/// An int64 output of numbers that the plan found.
ExpectedTensor integer_output(Call& call, const Shape& shape, Sizes values);

/// A copy of `input`, in which the n-th selected element is replaced by the n-th of `values`. Where
/// different values are written to one element, any of them may win.
Outputs write_selected(Call& call, const View& input, const Selection& selection,
                       const View& values);

/// How the values that reach an element are combined.
struct Combination {
  enum class Kind : std::uint8_t { Sum, Product, Mean, Least, Greatest };

  Kind kind = Kind::Sum;
  bool includes_self = true;
  Element alpha = whole(DType::Int64, 1);  // multiplies each value of a sum
};

/// As `write_selected`, but every value counts.
ExpectedTensor combine_selected(Call& call, const View& input, const Selection& selection,
                                const View& values, const Combination& how = {});

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
