#include "reference_impl/ops/reduction/reduction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

DimSet reduced_dims(const Tensor& self, const std::optional<Integers>& dim) {
  return dim && !dim->empty() ? wrap_dims(*dim, self.rank()) : DimSet().set();
}

Reduction::Reduction(Call& call, const Tensor& self, DimSet dims, bool keepdim) : call_(call) {
  const View input = call.view(self);
  auto& [kept, reduced] = slices_;
  kept = reduced = View(input.data, input.dtype, {}, {});
  for (int dim = 0; dim < input.rank; ++dim) {
    (dims[dim] ? reduced : kept).append(input.sizes[dim], input.steps[dim]);
    if (dims[dim] && keepdim) kept.append(1, 0);
  }
  shape_.assign(kept.sizes.begin(), kept.sizes.begin() + kept.rank);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
