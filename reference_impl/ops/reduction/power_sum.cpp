// The sum of powers that a p-norm is the root of, which is what adds up across shards.
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/reduction/magnitude.hpp"
#include "reference_impl/ops/reduction/reduction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor powsum(Call& call, const Tensor& self, const Scalar& ord,
                      const std::optional<Integers>& dim, bool keepdim,
                      std::optional<DType> wanted) {
  const DType dtype = wanted.value_or(self.dtype);
  if (is_integral(self.dtype) || is_complex(ord.dtype))
    leave_unspecified(Exemption::UndefinedForDType);
  if (category(dtype) != category(self.dtype)) leave_unspecified(Exemption::UndocumentedPromotion);
  if (promote_types(self.dtype, dtype) != dtype) call.may_reject(Exemption::UndocumentedPromotion);
  const double order = unrounded(ord.item(), DType::Float64).real();
  // The norms of these orders are no roots of sums.
  if (order == 0 || !std::isfinite(order)) leave_unspecified(Exemption::OutsideDomain);
  if (!can_square(dtype, std::fabs(order))) leave_unspecified(Exemption::ScalarOutOfRange);
  const Reduction plan(call, self, reduced_dims(self, dim), keepdim);
  return plan.compute(
      real_dtype(dtype), ATENFUZZ_KERNEL(const View& slice) {
        Sum sum(real_dtype(dtype));
        for (std::int64_t i = 0; i < slice.count(); ++i) {
          sum.include(magnitude_power(magnitude_of(convert(slice.flat(i), dtype)), order));
        }
        return sum.result();
      });
}

ExpectedTensor overall_powsum(Call& call, const Tensor& self, const Scalar& ord,
                              std::optional<DType> dtype) {
  return powsum(call, self, ord, std::nullopt, false, dtype);
}

}  // namespace

void define_power_sum(Registry& registry) {
  define(registry, "linalg__powsum", "self ord dim keepdim dtype", powsum);
  define(registry, "linalg__powsum", "self ord dtype", overall_powsum);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
