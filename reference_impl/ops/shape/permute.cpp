// The operators that reorder dimensions or reverse them: permute, transpose, t and flip.
#include <cstdint>
#include <numeric>
#include <utility>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor permute(Call& call, const Tensor& self, const Integers& dims) {
  require(dims.size() == self.shape.size(), "dims does not name each dimension");
  wrap_dims(dims, self.rank());
  const View input = call.view(self);
  View permuted(input.data, input.dtype, {}, {});
  Shape shape;
  for (const std::int64_t dim : dims) {
    const int own = wrap_dim(dim, self.rank());
    permuted.append(input.sizes[own], input.steps[own]);
    shape.push_back(input.sizes[own]);
  }
  return call.copy(permuted, std::move(shape));
}

ExpectedTensor transpose(Call& call, const Tensor& self, std::int64_t dim0, std::int64_t dim1) {
  const int first = wrap_dim(dim0, self.rank());
  const int second = wrap_dim(dim1, self.rank());
  Integers dims(self.shape.size());
  std::iota(dims.begin(), dims.end(), 0);
  if (first != second) std::swap(dims[first], dims[second]);
  return permute(call, self, dims);
}

ExpectedTensor transpose_matrix(Call& call, const Tensor& self) {
  require(self.rank() <= 2, "self has more than two dimensions");
  return transpose(call, self, 0, -1);
}

ExpectedTensor flip(Call& call, const Tensor& self, const Integers& dims) {
  const DimSet reversed = wrap_dims(dims, self.rank());
  View flipped = call.view(self);
  for (int dim = 0; dim < self.rank(); ++dim) {
    if (!reversed[dim]) continue;
    flipped.data += (flipped.sizes[dim] - 1) * flipped.steps[dim];
    flipped.steps[dim] = -flipped.steps[dim];
  }
  return call.copy(flipped, self.shape);
}

}  // namespace

void define_permute(Registry& registry) {
  define(registry, "permute", "self dims", permute);
  define(registry, "transpose", "self dim0|axis0 dim1|axis1", transpose, Writes::Metadata);
  define(registry, "t", "self", transpose_matrix, Writes::Metadata);
  define(registry, "flip", "self dims", flip);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
