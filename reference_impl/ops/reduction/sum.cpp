// Sums and products along dimensions: sum, nansum, mean, nanmean, prod, sum_to_size and trace, and
// the running cumsum and cumprod.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/reduction/reduction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The dtype to which the input is cast before it is accumulated.
DType accumulation_dtype(const Tensor& self, std::optional<DType> dtype) {
  return dtype.value_or(is_integral(self.dtype) ? DType::Int64 : self.dtype);
}

/// `Accumulator` is `Sum` or `Product`.
template <class Accumulator>
ATENFUZZ_HOST_DEVICE Accumulator accumulate(const View& slice, DType dtype,
                                            bool skips_nan = false) {
  Accumulator total(dtype);
  for (std::int64_t i = 0; i < slice.count(); ++i) {
    const Element element = slice.flat(i);
    if (!skips_nan || !element.is_nan()) total.include(convert(element, dtype));
  }
  return total;
}

template <class Accumulator, bool SkipsNan = false>
ExpectedTensor total(Call& call, const Tensor& self, const std::optional<Integers>& dim,
                     bool keepdim, std::optional<DType> dtype) {
  const DType result = accumulation_dtype(self, dtype);
  // Nothing says whether a NaN is skipped before or after a cast that would lose it.
  if (SkipsNan && category(result) < category(self.dtype)) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  return Reduction(call, self, reduced_dims(self, dim), keepdim)
      .compute(
          result, ATENFUZZ_KERNEL(const View& slice) {
            return accumulate<Accumulator>(slice, result, SkipsNan).result();
          });
}

ExpectedTensor mean(Call& call, const Tensor& self, const std::optional<Integers>& dim,
                    bool keepdim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(self.dtype);
  require(!is_integral(result), "the dtype of a mean is not floating or complex");
  // mean.dtype_out has a check against this cast.
  if (!can_cast(self.dtype, result)) call.may_reject(Exemption::UndocumentedPromotion);
  return Reduction(call, self, reduced_dims(self, dim), keepdim)
      .compute(
          result,
          ATENFUZZ_KERNEL(const View& slice) { return accumulate<Sum>(slice, result).mean(); });
}

ExpectedTensor nanmean(Call& call, const Tensor& self, const std::optional<Integers>& dim,
                       bool keepdim, std::optional<DType> dtype) {
  require(!is_integral(self.dtype), "self is not floating or complex");
  const DType result = dtype.value_or(self.dtype);
  if (!can_cast(self.dtype, result)) leave_unspecified(Exemption::UndefinedForDType);
  return Reduction(call, self, reduced_dims(self, dim), keepdim)
      .compute(
          result, ATENFUZZ_KERNEL(const View& slice) {
            return accumulate<Sum>(slice, result, true).mean();
          });
}

ExpectedTensor sum_to_size(Call& call, const Tensor& self, const Integers& size) {
  require(broadcast(size, self.shape) == self.shape, "size does not broadcast to self");
  // With nothing to sum, the result may be self, whose integers are not widened.
  if (size == self.shape && accumulation_dtype(self, std::nullopt) != self.dtype) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  const std::int64_t leading = self.rank() - std::ssize(size);
  Integers dims;
  for (std::int64_t dim = 0; dim < self.rank(); ++dim) {
    if (dim < leading || size[dim - leading] != self.shape[dim]) dims.push_back(dim);
  }
  if (dims.empty()) return call.copy(call.view(self), size);
  ExpectedTensor output = total<Sum>(call, self, dims, false, std::nullopt);
  output.shape = size;
  return output;
}

ExpectedTensor trace(Call& call, const Tensor& self) {
  require(self.rank() == 2, "self is not a matrix");
  Tensor diagonal = self;
  const std::int64_t length = std::min(self.shape[0], self.shape[1]);
  diagonal.shape = {length};
  diagonal.strides = {length > 1 ? self.strides[0] + self.strides[1] : 0};
  return total<Sum>(call, diagonal, std::nullopt, false, std::nullopt);
}

template <class Accumulator>
ExpectedTensor running_total(Call& call, const Tensor& self, std::int64_t dim,
                             std::optional<DType> dtype) {
  const int axis = wrap_dim(dim, self.rank());
  const DType result = accumulation_dtype(self, dtype);
  const View input = call.view(self);
  return call.compute(
      allocate(result, self.shape, at_least_1d(self.shape)[axis]),
      ATENFUZZ_KERNEL(const Index& at) {
        const Line line = input.line(at, axis);
        Accumulator total(result);
        for (std::int64_t i = 0; i <= at[axis]; ++i) total.include(convert(line[i], result));
        return total.result();
      });
}

}  // namespace

void define_sum(Registry& registry) {
  define(registry, "sum", "self dim keepdim dtype", total<Sum>);
  define(registry, "nansum", "self dim keepdim dtype", total<Sum, true>);
  define(registry, "prod", "self dim keepdim dtype", total<Product>);
  define(registry, "mean", "self dim keepdim dtype", mean);
  define(registry, "nanmean", "self dim keepdim dtype", nanmean);
  define(registry, "sum_to_size", "self size", sum_to_size);
  define(registry, "trace", "self", trace);
  define(registry, "cumsum", "self dim dtype", running_total<Sum>);
  define(registry, "cumprod", "self dim dtype", running_total<Product>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
