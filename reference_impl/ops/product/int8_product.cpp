// Products of matrices of which one or both are int8.
#include <cstdint>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor int_mm(Call& call, const Tensor& self, const Tensor& mat2) {
  require(self.rank() == 2 && mat2.rank() == 2, "an argument is not a matrix");
  require(self.shape[1] == mat2.shape[0], "the inner sizes differ");
  require(mat2.dtype == DType::Int8, "mat2 is not int8");
  require(self.dtype == DType::Int8 || self.dtype == DType::UInt8, "self does not hold bytes");
  // Only some releases take uint8, and none an `out` that is not dense and of the right size.
  call.may_reject(Exemption::DeliberateCheck);
  const View left = call.view(self);
  const View right = call.view(mat2);
  return call.compute(
      allocate(DType::Int32, {self.shape[0], mat2.shape[1]}, self.shape[1]),
      ATENFUZZ_KERNEL(const Index& at) {
        Sum sum(DType::Int32);
        for (std::int64_t k = 0; k < left.sizes[1]; ++k) {
          sum.include(
              whole(DType::Int32, left[{at[0], k}].integer() * right[{k, at[1]}].integer()));
        }
        return sum.result();
      });
}

/// A linear layer whose weight has a row of int8, and a scale, for each output feature. Its kernels
/// ask for dense rows.
ExpectedTensor weight_int8pack_mm(Call& call, const Tensor& self, const Tensor& mat2,
                                  const Tensor& scales) {
  require(self.rank() == 2 && mat2.rank() >= 2, "an argument is not a matrix");
  if (mat2.rank() > 2) leave_unspecified(Exemption::UndocumentedCall);
  require(self.shape[1] == mat2.shape[1], "the inner sizes differ");
  require(mat2.dtype == DType::Int8, "mat2 is not int8");
  require(scales.shape == Shape{mat2.shape[0]}, "there is not one scale for each row");
  const DType dtype = self.dtype;
  if (!is_floating(dtype)) leave_unspecified(Exemption::UndefinedForDType);
  if (scales.dtype != dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  if (dtype == DType::Float64 || self.strides[1] != 1 || !is_contiguous(mat2.shape, mat2.strides)) {
    call.may_reject(Exemption::DeliberateCheck);
  }
  const View input = call.view(self);
  const View weight = call.view(mat2);
  const Line factors = call.view(scales).line({}, 0);
  return call.compute(
      allocate(dtype, {self.shape[0], mat2.shape[0]}, self.shape[1]),
      ATENFUZZ_KERNEL(const Index& at) {
        Sum unscaled(dtype);
        Sum scaled(dtype);
        for (std::int64_t k = 0; k < input.sizes[1]; ++k) {
          const Element entry = convert(weight[{at[1], k}], dtype);
          unscaled.include(input[{at[0], k}] * entry);
          scaled.include(input[{at[0], k}] * (entry * factors[at[1]]));
        }
        return either(unscaled.result() * factors[at[1]], scaled.result());
      });
}

}  // namespace

void define_int8_product(Registry& registry) {
  define(registry, "_int_mm", "self mat2", int_mm);
  define(registry, "_weight_int8pack_mm", "self mat2 scales", weight_int8pack_mm);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
