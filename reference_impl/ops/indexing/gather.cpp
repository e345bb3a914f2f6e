// The operators that read one element for each index: gather, take_along_dim and take.
#include <cstdint>
#include <optional>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor gather(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                      bool /*sparse_grad*/) {
  const int axis = wrap_dim(dim, self.rank());
  check_index(call, self, axis, index);
  const View input = call.view(self);
  const View entries = call.view(index);
  return call.compute(
      allocate(self.dtype, index.shape),
      ATENFUZZ_KERNEL(const Index& at) { return input.line(at, axis)[entries[at].integer()]; });
}

ExpectedTensor take(Call& call, const Tensor& self, const Tensor& index) {
  require(index.dtype == DType::Int64, "the index does not have an index dtype");
  return read_selected(
      call, on_host(self),
      {index.shape, checked_entries(call, entries_of(index), self.numel(), Negatives::Wrap)});
}

/// The shape that both broadcast to, with the size of the indices along `axis`.
Shape broadcast_around(Shape self, const Shape& indices, int axis) {
  self[axis] = indices[axis];
  const std::optional<Shape> shape = broadcast(self, indices);
  require(shape.has_value(), "the shapes do not broadcast");
  return *shape;
}

ExpectedTensor take_along_dim(Call& call, const Tensor& self, const Tensor& indices,
                              std::optional<std::int64_t> dim) {
  // The documentation asks for int64, but gather, which does the work, is less strict.
  require(is_index_dtype(indices.dtype) || indices.numel() == 0,
          "the index does not have an index dtype");
  if (indices.dtype != DType::Int64) call.may_reject(Exemption::DeliberateCheck);
  // NumPy counts a negative index from the end, and gather refuses one.
  if (!all_below(indices, INT64_MAX)) call.may_reject(Exemption::DeliberateCheck);
  if (!dim) {
    return read_selected(
        call, on_host(self),
        {{indices.numel()},
         checked_entries(call, entries_of(indices), self.numel(), Negatives::Wrap)});
  }
  require(self.rank() == indices.rank(), "the index and self differ in rank");
  require(self.rank() > 0, "dim is given for a zero-dim tensor");
  const int axis = wrap_dim(*dim, self.rank());
  const Shape shape = broadcast_around(self.shape, indices.shape, axis);
  const Integers entries = checked_entries(call, entries_of(indices), self.shape[axis],
                                           Negatives::Wrap, numel(shape) > 0);
  const IndexSpace input(self.shape);
  const IndexSpace given(indices.shape);
  const auto within = [](const IndexSpace& space, Index at) {
    for (int own = 0; own < space.rank; ++own) at[own] %= space.sizes[own];
    return space.position(at);
  };
  return read_selected(call, on_host(self), select_each(shape, [&](Index at) {
                         at[axis] = entries[within(given, at)];
                         return within(input, at);
                       }));
}

}  // namespace

void define_gather(Registry& registry) {
  define(registry, "gather", "self dim index sparse_grad", gather);
  define(registry, "take", "self index", take);
  define(registry, "take_along_dim", "self indices dim", take_along_dim);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
