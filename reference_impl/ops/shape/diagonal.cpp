// The operators that take, replace or cut along the diagonals of matrices.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/ops/shape/contents.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The dimensions that hold the rows and the columns.
struct Plane {
  int rows;
  int columns;

  Plane(std::int64_t dim1, std::int64_t dim2, int rank)
      : rows(wrap_dim(dim1, rank)), columns(wrap_dim(dim2, rank)) {
    require(rows != columns, "dim1 and dim2 are the same dimension");
  }

  /// Which diagonal an index is on: zero for the main one, and more for those above it.
  ATENFUZZ_HOST_DEVICE std::int64_t offset(const Index& at) const { return at[columns] - at[rows]; }
};

ExpectedTensor diagonal(Call& call, const Tensor& self, std::int64_t offset, std::int64_t dim1,
                        std::int64_t dim2) {
  const Plane plane(dim1, dim2, self.rank());
  return contents(call, strided::diagonal(self, offset, plane.rows, plane.columns));
}

/// The diagonals are taken from `src` in row-major order.
ExpectedTensor replace_diagonal(Call& call, const Tensor& self, const Tensor& src,
                                std::int64_t offset, Plane plane) {
  const View outside = call.view(self);
  const View inside = call.view(src);
  const std::int64_t length =
      strided::diagonal(self, offset, plane.rows, plane.columns).shape.back();
  return call.compute(
      allocate(self.dtype, self.shape), ATENFUZZ_KERNEL(const Index& at) {
        if (plane.offset(at) != offset) return outside[at];
        std::int64_t matrix = 0;
        for (int dim = 0; dim < outside.rank; ++dim) {
          if (dim != plane.rows && dim != plane.columns) {
            matrix = (matrix * outside.sizes[dim]) + at[dim];
          }
        }
        const std::int64_t along = std::min(at[plane.rows], at[plane.columns]);
        return convert(inside.flat((matrix * length) + along), outside.dtype);
      });
}

ExpectedTensor diagonal_scatter(Call& call, const Tensor& self, const Tensor& src,
                                std::int64_t offset, std::int64_t dim1, std::int64_t dim2) {
  const Plane plane(dim1, dim2, self.rank());
  require(src.shape == strided::diagonal(self, offset, plane.rows, plane.columns).shape,
          "src does not have the shape of the diagonal");
  if (src.dtype != self.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  return replace_diagonal(call, self, src, offset, plane);
}

/// The side of the smallest square that has such a diagonal.
std::int64_t side_around(std::int64_t length, std::int64_t offset) {
  if (offset < -kMaxVolume || offset > kMaxVolume) decline("a shape is too large");
  return length + std::max(offset, -offset);
}

ExpectedTensor diag_embed(Call& call, const Tensor& self, std::int64_t offset, std::int64_t dim1,
                          std::int64_t dim2) {
  const Plane plane(dim1, dim2, self.rank() + 1);
  const std::int64_t side = side_around(self.shape.back(), offset);
  Shape shape(self.shape.begin(), self.shape.end() - 1);
  shape.insert(shape.begin() + std::min(plane.rows, plane.columns), side);
  shape.insert(shape.begin() + std::max(plane.rows, plane.columns), side);
  return replace_diagonal(call, strided::zeros(self.dtype, shape), self, offset, plane);
}

ExpectedTensor diagflat(Call& call, const Tensor& self, std::int64_t offset) {
  const std::int64_t side = side_around(self.numel(), offset);
  return replace_diagonal(call, strided::zeros(self.dtype, {side, side}), self, offset, {0, 1, 2});
}

ExpectedTensor diag(Call& call, const Tensor& self, std::int64_t offset) {
  require(self.rank() == 1 || self.rank() == 2, "self is not a vector or a matrix");
  return self.rank() == 1 ? diagflat(call, self, offset) : diagonal(call, self, offset, 0, 1);
}

/// With `wrap`, the diagonal of a tall matrix starts again after a row that it skips.
ExpectedTensor fill_diagonal(Call& call, const Tensor& self, const Scalar& fill_value, bool wrap) {
  require(self.rank() >= 2, "self has fewer than two dimensions");
  require(self.rank() == 2 || std::ranges::count(self.shape, self.shape[0]) == self.rank(),
          "the sizes of a cube differ");
  const Element value = fill_element(call, fill_value.item(), self.dtype);
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, self.shape), ATENFUZZ_KERNEL(const Index& at) {
        const std::int64_t row = wrap ? at[0] % (input.sizes[1] + 1) : at[0];
        for (int dim = 1; dim < input.rank; ++dim) {
          if (at[dim] != row) return input[at];
        }
        return value;
      });
}

/// Keeps the diagonals from `lowest` to `highest`, and zeroes the rest.
ExpectedTensor band(Call& call, const Tensor& self, std::int64_t lowest, std::int64_t highest) {
  require(self.rank() >= 2, "self is not a matrix or a batch of them");
  const Plane plane(-2, -1, self.rank());
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, self.shape), ATENFUZZ_KERNEL(const Index& at) {
        const std::int64_t offset = plane.offset(at);
        return lowest <= offset && offset <= highest ? input[at] : whole(input.dtype, 0);
      });
}

ExpectedTensor tril(Call& call, const Tensor& self, std::int64_t offset) {
  return band(call, self, INT64_MIN, offset);
}

ExpectedTensor triu(Call& call, const Tensor& self, std::int64_t offset) {
  return band(call, self, offset, INT64_MAX);
}

}  // namespace

void define_diagonal(Registry& registry) {
  define(registry, "diagonal", "self|A offset dim1 dim2", diagonal);
  define(registry, "diagonal_scatter", "self src offset dim1 dim2", diagonal_scatter);
  define(registry, "diag_embed", "self offset dim1 dim2", diag_embed);
  define(registry, "diagflat", "self offset", diagflat);
  define(registry, "diag", "self diagonal", diag);
  define(registry, "fill_diagonal", "self fill_value wrap", fill_diagonal);
  define(registry, "tril", "self diagonal", tril);
  define(registry, "triu", "self diagonal", triu);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
