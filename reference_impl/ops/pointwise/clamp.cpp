// The operators that choose among their operands: clamp and where.
#include <optional>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/pointwise.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor clamp(Call& call, const Tensor& self, const std::optional<Operand>& min,
                     const std::optional<Operand>& max) {
  require(min || max, "neither min nor max is given");
  const bool has_min = min.has_value();
  const bool has_max = max.has_value();
  // Self stands in for a missing limit, where it changes neither the dtype nor the shape.
  return Pointwise(call, {self, min.value_or(self), max.value_or(self)}, Domain::RealNumbers)
      .comparing()
      .compute<3>(ATENFUZZ_KERNEL(const Element& x, const Element& low, const Element& high) {
        const Element raised = has_min ? maximum(x, low) : x;
        const Element result = has_max ? minimum(raised, high) : raised;
        const bool is_held = !is_integral(x.dtype) || in_range(x.dtype, result.integer());
        return is_held ? result : unspecified(x.dtype, Exemption::ScalarOutOfRange);
      });
}

ExpectedTensor clamp_min(Call& call, const Tensor& self, const Operand& min) {
  return clamp(call, self, min, std::nullopt);
}

ExpectedTensor clamp_max(Call& call, const Tensor& self, const Operand& max) {
  return clamp(call, self, std::nullopt, max);
}

ExpectedTensor where(Call& call, const Tensor& condition, const Operand& self,
                     const Operand& other) {
  if (condition.dtype == DType::UInt8) {
    call.may_reject(Exemption::Deprecated);
  } else {
    require(condition.dtype == DType::Bool, "the condition is not of bools");
  }
  return Pointwise(call, {self, other}, Domain::All)
      .with(condition)
      .compute<3>(ATENFUZZ_KERNEL(const Element& x, const Element& y, const Element& choice) {
        return choice.is_zero() ? y : x;
      });
}

}  // namespace

void define_clamp(Registry& registry) {
  define(registry, "clamp", "self min max", clamp, Writes::Pointwise);
  define(registry, "clamp_min", "self min", clamp_min, Writes::Pointwise);
  define(registry, "clamp_max", "self max", clamp_max, Writes::Pointwise);
  define(registry, "where", "condition self other", where, Writes::Pointwise);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
