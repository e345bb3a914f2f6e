#include "reference_impl/ops/shape/extension.hpp"

#include <utility>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

ExpectedTensor window_on(Call& call, const Tensor& self, const Extension& extension, Shape shape) {
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, std::move(shape)), ATENFUZZ_KERNEL(Index at) {
        for (int dim = 0; dim < input.rank; ++dim) {
          at[dim] = extension.source(dim, at[dim], input.sizes[dim]);
          if (at[dim] < 0 || at[dim] >= input.sizes[dim]) return extension.constant;
        }
        return input[at];
      });
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
