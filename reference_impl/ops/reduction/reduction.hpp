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

/// A view, divided into one slice for each element of a reduction's output.
struct ReducedSlices {
  View kept;
  View reduced;

  ATENFUZZ_HOST_DEVICE View operator[](const Index& at) const {
    View slice = reduced;
    slice.data = kept.address(at);
    return slice;
  }
};

template <class Kernel>
struct ReductionKernel {
  ReducedSlices slices;
  Kernel kernel;

  ATENFUZZ_HOST_DEVICE Element operator()(const Index& at) const { return kernel(slices[at]); }
};

class Reduction {
 public:
  Reduction(Call& call, const Tensor& self, DimSet dims, bool keepdim);

  /// The output's shape.
  [[nodiscard]] const Shape& shape() const { return shape_; }

  [[nodiscard]] ReducedSlices slices() const { return slices_; }

  /// How many elements each slice has.
  [[nodiscard]] std::int64_t length() const { return slices_.reduced.count(); }

  /// An output of `Element kernel(const View& slice)`.
  template <class Kernel>
  ExpectedTensor compute(DType dtype, const Kernel& kernel) const {
    return call_.compute(allocate(dtype, shape_, length()),
                         ReductionKernel<Kernel>{slices_, kernel});
  }

 private:
  Call& call_;
  Shape shape_;
  ReducedSlices slices_;
};

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
