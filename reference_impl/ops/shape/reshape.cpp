// The operators that keep the row-major order of the elements: reshape, flatten, squeeze and
// unsqueeze.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor reshape(Call& call, const Tensor& self, Integers shape) {
  require(std::ranges::all_of(shape, [](std::int64_t size) { return size >= -1; }),
          "a size is negative");
  require(std::ranges::count(shape, -1) <= 1, "more than one size is to be inferred");
  if (const auto inferred = std::ranges::find(shape, -1); inferred != shape.end()) {
    *inferred = 1;
    require(numel(shape) > 0, "the size to be inferred could be anything");
    *inferred = self.numel() / numel(shape);
  }
  require(numel(shape) == self.numel(), "the shape has another number of elements");
  return call.copy(call.view(self), std::move(shape));
}

ExpectedTensor flatten(Call& call, const Tensor& self, std::int64_t start_dim,
                       std::int64_t end_dim) {
  const int first = wrap_dim(start_dim, self.rank());
  const int last = wrap_dim(end_dim, self.rank());
  require(first <= last, "start_dim is after end_dim");
  const Sizes sizes = at_least_1d(self.shape);
  Shape shape(sizes.begin(), sizes.begin() + first);
  shape.push_back(numel(sizes.subspan(first, last - first + 1)));
  shape.insert(shape.end(), sizes.begin() + last + 1, sizes.end());
  return call.copy(call.view(self), std::move(shape));
}

ExpectedTensor squeeze(Call& call, const Tensor& self, const std::optional<Integers>& dim) {
  const DimSet dims = dim ? wrap_dims(*dim, self.rank()) : DimSet().set();
  Shape shape;
  for (int own = 0; own < self.rank(); ++own) {
    if (!dims[own] || self.shape[own] != 1) shape.push_back(self.shape[own]);
  }
  return call.copy(call.view(self), std::move(shape));
}

ExpectedTensor unsqueeze(Call& call, const Tensor& self, std::int64_t dim) {
  Shape shape = self.shape;
  shape.insert(shape.begin() + wrap_dim(dim, self.rank() + 1), 1);
  return call.copy(call.view(self), std::move(shape));
}

}  // namespace

void define_reshape(Registry& registry) {
  define(registry, "reshape", "self shape", reshape);
  define(registry, "flatten", "self start_dim end_dim", flatten);
  define(registry, "squeeze", "self dim", squeeze, Writes::Metadata);
  define(registry, "unsqueeze", "self dim", unsqueeze, Writes::Metadata);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
