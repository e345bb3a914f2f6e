// The operators that add a scaled term: add, sub, rsub, addcmul, addcdiv and lerp.
#include <optional>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/pointwise.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The rules are those of alpha_check, in ATen's BinaryOps.h.
Scalar checked_alpha(const std::optional<Scalar>& given, DType dtype) {
  const Scalar alpha = given.value_or(Scalar::one());
  require(alpha.dtype != DType::Bool || dtype == DType::Bool,
          "alpha is a bool, and the result not");
  require(alpha.dtype == DType::Int64 || can_cast(alpha.dtype, dtype),
          "alpha is of a higher category than the result");
  return alpha;
}

/// The default alpha multiplies nothing, so it cannot turn a complex infinity into a NaN.
ATENFUZZ_HOST_DEVICE Element times_alpha(const Element& alpha, const Element& y) {
  return is_one(alpha) ? y : alpha * y;
}

ExpectedTensor add(Call& call, const Operand& self, const Operand& other,
                   const std::optional<Scalar>& alpha) {
  Pointwise plan(call, {self, other}, Domain::All);
  return plan.with(checked_alpha(alpha, plan.dtype()))
      .compute<3>(ATENFUZZ_KERNEL(const Element& x, const Element& y, const Element& factor) {
        return x + times_alpha(factor, y);
      });
}

ExpectedTensor sub(Call& call, const Operand& self, const Operand& other,
                   const std::optional<Scalar>& alpha) {
  // As sub_check has it, in ATen's BinaryOps.h.
  require(self.dtype != DType::Bool && other.dtype != DType::Bool, "a bool is subtracted");
  Pointwise plan(call, {self, other}, Domain::All);
  // Adding -alpha times other is as right, and the lowest integer has no negation.
  if (alpha && alpha->dtype == DType::Int64 && alpha->item().value.integer < 0 &&
      alpha->item().value.integer == integer_range(plan.dtype()).lowest) {
    call.may_reject(Exemption::ScalarOutOfRange);
  }
  return plan.with(checked_alpha(alpha, plan.dtype()))
      .compute<3>(ATENFUZZ_KERNEL(const Element& x, const Element& y, const Element& factor) {
        return x - times_alpha(factor, y);
      });
}

ExpectedTensor rsub(Call& call, const Operand& self, const Operand& other,
                    const std::optional<Scalar>& alpha) {
  return sub(call, other, self, alpha);
}

ExpectedTensor addcmul(Call& call, const Tensor& self, const Tensor& tensor1, const Tensor& tensor2,
                       const Scalar& value) {
  return Pointwise(call, {self, tensor1, tensor2}, Domain::All)
      .with_coefficient(value)
      .compute<4>(
          ATENFUZZ_KERNEL(const Element& x, const Element& a, const Element& b, const Element& v) {
            return x + either(scale(v, a) * b, scale(v, a * b));
          });
}

ExpectedTensor addcdiv(Call& call, const Tensor& self, const Tensor& tensor1, const Tensor& tensor2,
                       const Scalar& value) {
  require(!is_integral(tensor1.dtype) || !is_integral(tensor2.dtype),
          "both tensor1 and tensor2 are integers");
  return Pointwise(call, {self, tensor1, tensor2}, Domain::All)
      .with_coefficient(value)
      .compute<4>(
          ATENFUZZ_KERNEL(const Element& x, const Element& a, const Element& b, const Element& v) {
            return x + either(scale(v, a) / b, scale(v, a / b));
          });
}

ExpectedTensor lerp(Call& call, const Tensor& self, const Tensor& end, const Operand& weight) {
  if (is_integral(self.dtype)) call.may_reject(Exemption::UndefinedForDType);
  if (!can_cast(weight.dtype, self.dtype)) call.may_reject(Exemption::UndocumentedPromotion);
  if (end.dtype != self.dtype || (!weight.is_number() && weight.dtype != self.dtype)) {
    call.may_reject(Exemption::UndocumentedPromotion);
  }
  return Pointwise(call, {self, end, weight}, Domain::Inexact)
      .compute<3>(ATENFUZZ_KERNEL(const Element& from, const Element& to, const Element& w) {
        // Measuring from the nearer end is the usual way to be exact at both.
        const Element distance = to - from;
        return either(from + (w * distance), to - ((whole(w.dtype, 1) - w) * distance));
      });
}

}  // namespace

void define_add(Registry& registry) {
  define(registry, "add", "self other alpha", add, Writes::Arithmetic);
  define(registry, "sub", "self other alpha", sub, Writes::Arithmetic);
  define(registry, "rsub", "self other alpha", rsub, Writes::Pointwise);
  define(registry, "addcmul", "self tensor1 tensor2 value", addcmul, Writes::Pointwise);
  define(registry, "addcdiv", "self tensor1 tensor2 value", addcdiv, Writes::Pointwise);
  define(registry, "lerp", "self end weight", lerp, Writes::Pointwise);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
