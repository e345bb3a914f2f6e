// The operators that keep the row-major order of the elements.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "reference_impl/ops/shape/contents.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The shape of `count` elements that `sizes` describes, in which one may be -1.
Shape inferred_shape(Integers sizes, std::int64_t count) {
  require(std::ranges::all_of(sizes, [](std::int64_t size) { return size >= -1; }),
          "a size is negative");
  require(std::ranges::count(sizes, -1) <= 1, "more than one size is to be inferred");
  if (const auto inferred = std::ranges::find(sizes, -1); inferred != sizes.end()) {
    *inferred = 1;
    require(numel(sizes) > 0, "the size to be inferred could be anything");
    *inferred = count / numel(sizes);
  }
  require(numel(sizes) == count, "the shape has another number of elements");
  return sizes;
}

/// Whether no dimension of `shape` spans a place where the tensor's strides are not contiguous.
bool can_view(const Tensor& self, Sizes shape) {
  if (self.numel() == 0) return true;
  std::int64_t inner = 1;  // elements in the dimensions after `dim`
  std::int64_t continuing_stride = 0;
  for (int dim = self.rank() - 1; dim >= 0; --dim) {
    if (self.shape[dim] == 1) continue;
    while (numel(shape) > self.numel() / inner) shape = shape.first(shape.size() - 1);
    const bool is_boundary = numel(shape) == self.numel() / inner;
    if (!is_boundary && self.strides[dim] != continuing_stride) return false;
    inner *= self.shape[dim];
    continuing_stride = self.strides[dim] * self.shape[dim];
  }
  return true;
}

ExpectedTensor alias(Call& call, const Tensor& self) { return contents(call, self); }

ExpectedTensor reshape(Call& call, const Tensor& self, const Integers& shape) {
  return call.copy(call.view(self), inferred_shape(shape, self.numel()));
}

ExpectedTensor view(Call& call, const Tensor& self, const Integers& size) {
  Shape shape = inferred_shape(size, self.numel());
  require(can_view(self, shape), "the shape does not suit the strides of self");
  return call.copy(call.view(self), std::move(shape));
}

ExpectedTensor reshape_as(Call& call, const Tensor& self, const Tensor& other) {
  return reshape(call, self, other.shape);
}

ExpectedTensor view_as(Call& call, const Tensor& self, const Tensor& other) {
  return view(call, self, other.shape);
}

ExpectedTensor ravel(Call& call, const Tensor& self) { return reshape(call, self, {self.numel()}); }

/// The tensor with `sizes` in place of its dimensions from `first` to `last`.
ExpectedTensor regroup(Call& call, const Tensor& self, int first, int last, const Integers& sizes) {
  const Sizes own = at_least_1d(self.shape);
  Shape shape = inferred_shape(sizes, numel(own.subspan(first, last - first + 1)));
  shape.insert(shape.begin(), own.begin(), own.begin() + first);
  shape.insert(shape.end(), own.begin() + last + 1, own.end());
  return call.copy(call.view(self), std::move(shape));
}

ExpectedTensor flatten(Call& call, const Tensor& self, std::int64_t start_dim,
                       std::int64_t end_dim) {
  const int first = wrap_dim(start_dim, self.rank());
  const int last = wrap_dim(end_dim, self.rank());
  require(first <= last, "start_dim is after end_dim");
  return regroup(call, self, first, last, {-1});
}

ExpectedTensor unflatten(Call& call, const Tensor& self, std::int64_t dim, const Integers& sizes) {
  const int axis = existing_dim(self, dim);
  require(!sizes.empty(), "sizes is empty");
  return regroup(call, self, axis, axis, sizes);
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
  return contents(call, strided::unsqueeze(self, wrap_dim(dim, self.rank() + 1)));
}

}  // namespace

void define_reshape(Registry& registry) {
  define(registry, "alias", "self", alias);
  define(registry, "reshape", "self shape|size", reshape);
  define(registry, "view", "self size", view);
  define(registry, "reshape_as", "self other", reshape_as);
  define(registry, "view_as", "self other", view_as);
  define(registry, "ravel", "self", ravel);
  define(registry, "flatten", "self start_dim end_dim", flatten);
  define(registry, "unflatten", "self dim sizes", unflatten);
  define(registry, "squeeze", "self dim", squeeze, Writes::Metadata);
  define(registry, "unsqueeze", "self dim", unsqueeze, Writes::Metadata);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
