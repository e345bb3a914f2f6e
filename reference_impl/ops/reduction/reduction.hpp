// The plan that all reductions share: which slice of the input each output element comes from.
#pragma once

#include <cstdint>
#include <optional>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The dimensions that a `dim` argument names. None means all of them, and so does an empty list,
/// as in make_dim_mask of ATen's ReduceOpsUtils.h.
DimSet reduced_dims(const Tensor& self, const std::optional<Integers>& dim);

template <class Kernel>
struct ReductionKernel {
  View kept;
  View reduced;
  Kernel kernel;

  ATENFUZZ_HOST_DEVICE Element operator()(const Index& at) const {
    View slice = reduced;
    slice.data = kept.address(at);
    return kernel(slice);
  }
};

class Reduction {
 public:
  Reduction(Call& call, const Tensor& self, DimSet dims, bool keepdim);

  /// How many elements each slice has.
  [[nodiscard]] std::int64_t length() const { return reduced_.count(); }

  /// An output of `Element kernel(const View& slice)`.
  template <class Kernel>
  ExpectedTensor compute(DType dtype, const Kernel& kernel) const {
    return call_.compute(allocate(dtype, shape_, length()),
                         ReductionKernel<Kernel>{kept_, reduced_, kernel});
  }

 private:
  Call& call_;
  Shape shape_;
  View kept_;
  View reduced_;
};

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
