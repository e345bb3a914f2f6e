// The logarithm of a sum of exponentials: logsumexp, and the running logcumsumexp.
#include <cmath>
#include <cstdint>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/reduction/reduction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The sum's relative error becomes an absolute one. The bound also allows for adding the terms one
/// at a time with logaddexp, which rounds a number of the result's size at each step.
ATENFUZZ_OUT_OF_LINE Element log_sum_exp(const View& terms, DType dtype) {
  Element greatest = exact(dtype, -HUGE_VAL);
  for (std::int64_t i = 0; i < terms.count(); ++i) {
    greatest = maximum(greatest, unrounded(terms.flat(i), dtype));
  }
  if (!greatest.is_finite()) return greatest;
  double sum = 0;
  for (std::int64_t i = 0; i < terms.count(); ++i) {
    sum += std::exp(unrounded(terms.flat(i), dtype).real() - greatest.real());
  }
  const double value = greatest.real() + std::log(sum);
  const auto count = static_cast<double>(terms.count());
  const double steps = count * epsilon(accumulator_dtype(dtype)) * (std::fabs(value) + 8);
  // Each power, and the logarithm of their sum, may be rounded to the dtype.
  return rounded(dtype, value, steps + (epsilon(dtype) * (4 + (2 * std::log(count)))), 1);
}

ExpectedTensor logsumexp(Call& call, const Tensor& self, const Integers& dim, bool keepdim) {
  const Reduction plan(call, self, reduced_dims(self, dim), keepdim);
  // Nothing says which branch of the complex logarithm is meant.
  if (is_complex(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  if (is_integral(self.dtype) && call.release() < Release{2, 0}) {
    call.may_reject(Exemption::UndocumentedPromotion);
  }
  if (dim.empty()) call.may_reject(Exemption::UndocumentedCall);
  const DType dtype = is_integral(self.dtype) ? kDefaultFloat : self.dtype;
  return plan.compute(
      dtype, ATENFUZZ_KERNEL(const View& slice) { return log_sum_exp(slice, dtype); });
}

ExpectedTensor logcumsumexp(Call& call, const Tensor& self, std::int64_t dim) {
  const int axis = wrap_dim(dim, self.rank());
  if (!is_floating(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const Reduction plan(call, self, DimSet().set(axis), true);
  const ReducedSlices lines = plan.slices();
  return call.compute(
      allocate(self.dtype, self.shape, plan.length()), ATENFUZZ_KERNEL(const Index& at) {
        View prefix = lines[at];
        prefix.sizes[0] = at[axis] + 1;
        return log_sum_exp(prefix, prefix.dtype);
      });
}

}  // namespace

void define_logsumexp(Registry& registry) {
  define(registry, "logsumexp", "self dim keepdim", logsumexp);
  define(registry, "logcumsumexp", "self dim", logcumsumexp);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
