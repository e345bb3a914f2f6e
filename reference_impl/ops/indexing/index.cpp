#include "reference_impl/ops/indexing/index.hpp"

#include "reference_impl/core/dims.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

bool all_below(const Tensor& index, std::int64_t size) {
  if (index.numel() > kMaxWork) decline("the call is too much work");
  const View entries = Operand(index).host_view();
  for (std::int64_t i = 0; i < entries.count(); ++i) {
    const std::int64_t entry = entries.flat(i).integer();
    if (entry < 0 || entry >= size) return false;
  }
  return true;
}

void check_index(const Call& call, const Tensor& self, int dim, const Tensor& index) {
  if (index.numel() == 0) return;
  // Since pytorch/pytorch#151822, though the documentation still asks for int64.
  const bool takes_int32 = call.release() >= Release{2, 8};
  require(index.dtype == DType::Int64 || (takes_int32 && index.dtype == DType::Int32),
          "the index does not have an index dtype");
  const Sizes self_shape = at_least_1d(self.shape);
  const Sizes index_shape = at_least_1d(index.shape);
  require(index_shape.size() == self_shape.size(), "the index and self differ in rank");
  for (int other = 0; other < std::ssize(self_shape); ++other) {
    require(other == dim || index_shape[other] <= self_shape[other],
            "the index is larger than self");
  }
  require(all_below(index, self_shape[dim]), "an index is out of range");
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
