// The operators that repeat a tensor along new dimensions and those of size one.
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "reference_impl/ops/shape/contents.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor expand(Call& call, const Tensor& self, Integers size, bool /*implicit*/) {
  require(size.size() >= self.shape.size(), "there are fewer sizes than dimensions");
  const std::size_t added = size.size() - self.shape.size();
  for (std::size_t dim = 0; dim < size.size(); ++dim) {
    const std::int64_t own = dim < added ? 1 : self.shape[dim - added];
    if (size[dim] == -1 && dim >= added) size[dim] = own;
    require(size[dim] >= 0, "a size is negative");
    require(own == 1 || own == size[dim], "a dimension whose size is not one is expanded");
  }
  return contents(call, strided::expand(self, size));
}

ExpectedTensor expand_as(Call& call, const Tensor& self, const Tensor& other) {
  return expand(call, self, other.shape, false);
}

Outputs broadcast_tensors(Call& call, Tensors tensors) {
  std::optional<Shape> shape = Shape();
  for (const Tensor& tensor : tensors) {
    shape = broadcast(*shape, tensor.shape);
    require(shape.has_value(), "the shapes do not broadcast");
  }
  for (Tensor& tensor : tensors) tensor = strided::expand(tensor, *shape);
  return contents(call, tensors);
}

Outputs meshgrid(Call& call, const Tensors& tensors, const std::optional<std::string>& indexing) {
  require(!indexing || indexing == "ij" || indexing == "xy", "indexing is unknown");
  Tensors grids = grids_of(tensors);
  if (indexing == "xy" && grids.size() > 1) {
    for (Tensor& grid : grids) grid = strided::transpose(grid, 0, 1);
  }
  return contents(call, grids);
}

template <int Rank>
ExpectedTensor atleast(Call& call, const Tensor& self) {
  return contents(call, at_least(Rank, self));
}

template <int Rank>
Outputs each_atleast(Call& call, const Tensors& tensors) {
  return contents(call, at_least(Rank, tensors));
}

}  // namespace

Tensors grids_of(const Tensors& vectors) {
  require(!vectors.empty(), "the list of tensors is empty");
  Shape shape;
  for (const Tensor& vector : vectors) {
    require(vector.rank() <= 1, "a tensor has more than one dimension");
    require(vector.dtype == vectors[0].dtype, "the tensors differ in dtype");
    shape.push_back(vector.numel());
  }
  const int rank = static_cast<int>(shape.size());
  Tensors grids;
  for (int dim = 0; dim < rank; ++dim) {
    const Tensor line = strided::transpose(strided::with_rank(vectors[dim], rank), dim, rank - 1);
    grids.push_back(strided::expand(line, shape));
  }
  return grids;
}

void define_expand(Registry& registry) {
  define(registry, "expand", "self size implicit", expand);
  define(registry, "expand_as", "self other", expand_as);
  define(registry, "broadcast_tensors", "tensors", broadcast_tensors);
  define(registry, "meshgrid", "tensors indexing", meshgrid);
  define(registry, "atleast_1d", "self", atleast<1>);
  define(registry, "atleast_2d", "self", atleast<2>);
  define(registry, "atleast_3d", "self", atleast<3>);
  define(registry, "atleast_1d", "tensors", each_atleast<1>);
  define(registry, "atleast_2d", "tensors", each_atleast<2>);
  define(registry, "atleast_3d", "tensors", each_atleast<3>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
