// The least and greatest elements, and where they are: amin, amax, aminmax, argmin, argmax, min and
// max.
#include <cstdint>
#include <optional>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/ops/reduction/reduction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

enum class Extreme : std::uint8_t { Least, Greatest };

/// The first position of the extreme, or of a NaN if there is one.
ATENFUZZ_OUT_OF_LINE std::int64_t locate(Extreme extreme, const View& slice) {
  std::int64_t position = 0;
  Element best = slice.flat(0);
  for (std::int64_t i = 1; i < slice.count() && !best.is_nan(); ++i) {
    const Element element = slice.flat(i);
    if (element.is_nan() || (extreme == Extreme::Least ? element < best : best < element)) {
      position = i;
      best = element;
    }
  }
  return position;
}

Reduction plan_extrema(Call& call, const Tensor& self, const std::optional<Integers>& dim,
                       bool keepdim) {
  Reduction plan(call, self, reduced_dims(self, dim), keepdim);
  require(plan.length() > 0, "a reduced dimension is empty, and there is no identity");
  if (is_complex(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return plan;
}

ExpectedTensor extreme_values(const Reduction& plan, DType dtype, Extreme extreme) {
  return plan.compute(
      dtype, ATENFUZZ_KERNEL(const View& slice) { return slice.flat(locate(extreme, slice)); });
}

ExpectedTensor extreme_positions(const Reduction& plan, Extreme extreme) {
  return plan.compute(
      DType::Int64,
      ATENFUZZ_KERNEL(const View& slice) { return whole(DType::Int64, locate(extreme, slice)); });
}

template <Extreme Which>
ExpectedTensor values(Call& call, const Tensor& self, const std::optional<Integers>& dim,
                      bool keepdim) {
  return extreme_values(plan_extrema(call, self, dim, keepdim), self.dtype, Which);
}

template <Extreme Which>
ExpectedTensor overall(Call& call, const Tensor& self) {
  return values<Which>(call, self, std::nullopt, false);
}

template <Extreme Which>
ExpectedTensor positions(Call& call, const Tensor& self, const std::optional<Integers>& dim,
                         bool keepdim) {
  if (self.dtype == DType::Bool) call.may_reject(Exemption::UndefinedForDType);
  // torch.argmax in 1.9: keepdim is ignored without a dim.
  if (!dim && keepdim && call.release() < Release{1, 10, 0})
    leave_unspecified(Exemption::UnusedArgument);
  return extreme_positions(plan_extrema(call, self, dim, keepdim), Which);
}

template <Extreme Which>
Outputs values_and_positions(Call& call, const Tensor& self, const Integers& dim, bool keepdim) {
  const Reduction plan = plan_extrema(call, self, dim, keepdim);
  return outputs_of(extreme_values(plan, self.dtype, Which), extreme_positions(plan, Which));
}

Outputs aminmax(Call& call, const Tensor& self, const std::optional<Integers>& dim, bool keepdim) {
  const Reduction plan = plan_extrema(call, self, dim, keepdim);
  return outputs_of(extreme_values(plan, self.dtype, Extreme::Least),
                    extreme_values(plan, self.dtype, Extreme::Greatest));
}

}  // namespace

void define_extrema(Registry& registry) {
  define(registry, "amin", "self dim keepdim", values<Extreme::Least>);
  define(registry, "amax", "self dim keepdim", values<Extreme::Greatest>);
  define(registry, "aminmax", "self dim keepdim", aminmax);
  define(registry, "argmin", "self dim keepdim", positions<Extreme::Least>);
  define(registry, "argmax", "self dim keepdim", positions<Extreme::Greatest>);
  define(registry, "min", "self", overall<Extreme::Least>);
  define(registry, "max", "self", overall<Extreme::Greatest>);
  define(registry, "min", "self dim keepdim", values_and_positions<Extreme::Least>);
  define(registry, "max", "self dim keepdim", values_and_positions<Extreme::Greatest>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
