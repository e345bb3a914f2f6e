// The operators that read at given indices: gather and index_select.
#include <cstdint>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/define.hpp"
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

ExpectedTensor index_select(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index) {
  const int axis = wrap_dim(dim, self.rank());
  require(index.rank() <= 1, "the index is not a vector");
  require(index.dtype == DType::Int64 || index.dtype == DType::Int32,
          "the index does not have an index dtype");
  Shape shape = self.shape;
  if (self.rank() == 0) {
    require(index.numel() == 1, "a zero-dim tensor is not indexed exactly once");
  } else {
    shape[axis] = index.numel();
  }
  if (!all_below(index, at_least_1d(self.shape)[axis])) {
    require(numel(shape) == 0, "an index is out of range");
    call.may_reject(Exemption::UnusedArgument);
  }
  const View input = call.view(self);
  const View entries = call.view(index);
  return call.compute(
      allocate(self.dtype, shape), ATENFUZZ_KERNEL(const Index& at) {
        return input.line(at, axis)[entries.flat(at[axis]).integer()];
      });
}

}  // namespace

void define_gather(Registry& registry) {
  define(registry, "gather", "self dim index sparse_grad", gather);
  define(registry, "index_select", "self dim index", index_select);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
