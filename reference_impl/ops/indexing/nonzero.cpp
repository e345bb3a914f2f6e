// The indices of the elements that are not zero: nonzero, nonzero_static and where(condition).
#include <cstdint>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// A row for each position found, with its coordinates from `first_dim` on, and then rows of
/// `fill`.
ExpectedTensor coordinates(Call& call, const Tensor& self, Sizes found, Shape shape,
                           int first_dim = 0, std::int64_t fill = 0) {
  const IndexSpace space(self.shape);
  const std::int64_t count = std::ssize(found);
  const std::int64_t* const positions = call.device().input(found);
  return call.compute(
      allocate(DType::Int64, std::move(shape)), ATENFUZZ_KERNEL(const Index& at) {
        return whole(DType::Int64,
                     at[0] < count ? space.index(positions[at[0]])[first_dim + at[1]] : fill);
      });
}

ExpectedTensor nonzero(Call& call, const Tensor& self) {
  const Integers found = where_nonzero(on_host(self)).positions;
  return coordinates(call, self, found, {std::ssize(found), self.rank()});
}

ExpectedTensor nonzero_static(Call& call, const Tensor& self, std::int64_t size,
                              std::int64_t fill_value) {
  require(size >= 0, "size is negative");
  return coordinates(call, self, where_nonzero(on_host(self)).positions, {size, self.rank()}, 0,
                     fill_value);
}

Outputs nonzero_as_tuple(Call& call, const Tensor& self) {
  const Selection found = where_nonzero(on_host(self));
  Outputs outputs;
  for (int dim = 0; dim < std::ssize(at_least_1d(self.shape)); ++dim) {
    outputs.tensors.push_back(coordinates(call, self, found.positions, found.shape, dim));
  }
  return outputs;
}

}  // namespace

void define_nonzero(Registry& registry) {
  define(registry, "nonzero", "self", nonzero);
  define(registry, "nonzero_static", "self size fill_value", nonzero_static);
  define(registry, "nonzero_numpy", "self", nonzero_as_tuple);
  define(registry, "where", "condition", nonzero_as_tuple);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
