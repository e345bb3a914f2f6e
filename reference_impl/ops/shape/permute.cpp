// The operators that reorder dimensions or reverse them.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "reference_impl/ops/shape/contents.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor permute(Call& call, const Tensor& self, Integers dims) {
  require(dims.size() == self.shape.size(), "dims does not name each dimension");
  wrap_dims(dims, self.rank());
  for (std::int64_t& dim : dims) dim = wrap_dim(dim, self.rank());
  return contents(call, strided::permute(self, dims));
}

ExpectedTensor movedim(Call& call, const Tensor& self, const Integers& source,
                       const Integers& destination) {
  require(source.size() == destination.size(), "source and destination differ in length");
  const DimSet moved = wrap_dims(source, self.rank());
  const DimSet taken = wrap_dims(destination, self.rank());
  Integers order(at_least_1d(self.shape).size());
  for (std::size_t i = 0; i < source.size(); ++i) {
    order[wrap_dim(destination[i], self.rank())] = wrap_dim(source[i], self.rank());
  }
  // The other dimensions keep their order.
  for (int place = 0, next = 0; place < self.rank(); ++place) {
    if (taken[place]) continue;
    while (moved[next]) ++next;
    order[place] = next++;
  }
  return contents(call, strided::permute(self, order));
}

ExpectedTensor transpose(Call& call, const Tensor& self, std::int64_t dim0, std::int64_t dim1) {
  const int first = wrap_dim(dim0, self.rank());
  return contents(call, strided::transpose(self, first, wrap_dim(dim1, self.rank())));
}

ExpectedTensor transpose_matrix(Call& call, const Tensor& self) {
  require(self.rank() <= 2, "self has more than two dimensions");
  return transpose(call, self, 0, -1);
}

ExpectedTensor reverse_dims(Call& call, const Tensor& self) {
  if (self.rank() != 2) call.may_reject(Exemption::Deprecated);
  Integers order(self.shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  return contents(call, strided::permute(self, order));
}

Tensor transposed_matrices(Call& call, const Tensor& self) {
  require(self.rank() != 1, "self is not a matrix or a batch of them");
  if (self.rank() > 0) return strided::transpose(self, self.rank() - 2, self.rank() - 1);
  call.may_reject(Exemption::Deprecated);
  return self;
}

ExpectedTensor transpose_matrices(Call& call, const Tensor& self) {
  return contents(call, transposed_matrices(call, self));
}

ExpectedTensor adjoint(Call& call, const Tensor& self) {
  const Tensor transposed = transposed_matrices(call, self);
  const View input = call.view(transposed);
  return call.compute(
      allocate(self.dtype, transposed.shape), ATENFUZZ_KERNEL(const Index& at) {
        return is_complex(input.dtype) ? exact(input.dtype, conjugate(input[at].complex()))
                                       : input[at];
      });
}

ExpectedTensor adjoint_matrix(Call& call, const Tensor& self) {
  require(self.rank() <= 2, "self has more than two dimensions");
  return adjoint(call, self);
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

template <int Dim>
ExpectedTensor flip_along(Call& call, const Tensor& self) {
  return flip(call, self, {existing_dim(self, Dim)});
}

/// A quarter turn takes the first of `dims` towards the second.
ExpectedTensor rot90(Call& call, const Tensor& self, std::int64_t k, const Integers& dims) {
  require(dims.size() == 2, "dims does not name a plane");
  wrap_dims(dims, self.rank());
  const int from = wrap_dim(dims[0], self.rank());
  const int towards = wrap_dim(dims[1], self.rank());
  switch (k & 3) {
    case 0: return contents(call, self);
    case 1: return flip(call, strided::transpose(self, from, towards), {from});
    case 2: return flip(call, self, dims);
    default: return flip(call, strided::transpose(self, from, towards), {towards});
  }
}

}  // namespace

void define_permute(Registry& registry) {
  define(registry, "permute", "self dims", permute);
  define(registry, "movedim", "self source destination", movedim);
  define(registry, "transpose", "self dim0|axis0 dim1|axis1", transpose, Writes::Metadata);
  define(registry, "t", "self", transpose_matrix, Writes::Metadata);
  define(registry, "numpy_T", "self", reverse_dims);
  define(registry, "mT", "self", transpose_matrices);
  define(registry, "adjoint", "self", adjoint);
  define(registry, "matrix_H", "self", adjoint_matrix);
  define(registry, "flip", "self dims", flip);
  define(registry, "flipud", "self", flip_along<0>);
  define(registry, "fliplr", "self", flip_along<1>);
  define(registry, "rot90", "self k dims", rot90);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
