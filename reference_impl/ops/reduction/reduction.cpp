#include "reference_impl/ops/reduction/reduction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

DimSet reduced_dims(const Tensor& self, const std::optional<Integers>& dim) {
  return dim && !dim->empty() ? wrap_dims(*dim, self.rank()) : DimSet().set();
}

Reduction::Reduction(Call& call, const Tensor& self, DimSet dims, bool keepdim) : call_(call) {
  const View input = call.view(self);
  kept_ = reduced_ = View(input.data, input.dtype, {}, {});
  for (int dim = 0; dim < input.rank; ++dim) {
    (dims[dim] ? reduced_ : kept_).append(input.sizes[dim], input.steps[dim]);
    if (dims[dim] && keepdim) kept_.append(1, 0);
  }
  shape_.assign(kept_.sizes.begin(), kept_.sizes.begin() + kept_.rank);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
