#include "reference_impl/ops/pointwise/pointwise.hpp"

#include <algorithm>

#include "reference_impl/core/promotion.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

bool is_promised(Domain domain, DType dtype) {
  switch (domain) {
    case Domain::RealNumbers:
    case Domain::Shiftable: return dtype != DType::Bool;
    case Domain::Floats:
    case Domain::Inexact: return !is_integral(dtype);
    default: return true;
  }
}

bool is_real_only(Domain domain) {
  return domain == Domain::Real || domain == Domain::RealNumbers || domain == Domain::Floats ||
         domain == Domain::ToRealFloat;
}

bool computes_in_floats(Domain domain) {
  return domain == Domain::Floats || domain == Domain::Inexact || domain == Domain::ToFloat ||
         domain == Domain::ToRealFloat;
}

DType computation_dtype(Call& call, Domain domain, DType promoted) {
  if (domain == Domain::ToDouble) return promote_types(promoted, DType::Float64);
  admit(promoted);
  if (domain == Domain::Signed) require(promoted != DType::Bool, "a bool has no sign");
  if (domain == Domain::Bits || domain == Domain::Shiftable) {
    require(is_integral(promoted), "an operand is not an integer");
  }
  if (is_complex(promoted) && is_real_only(domain)) leave_unspecified(Exemption::UndefinedForDType);
  if (!is_promised(domain, promoted)) call.may_reject(Exemption::UndefinedForDType);
  return computes_in_floats(domain) && is_integral(promoted) ? kDefaultFloat : promoted;
}

DType yielded_dtype(Yields yields, DType computed) {
  switch (yields) {
    case Yields::Bool: return DType::Bool;
    case Yields::RealPart: return real_dtype(computed);
    case Yields::Complex: return complex_dtype(computed);
    default: return computed;
  }
}

void check_coefficient(const Operand& coefficient, DType dtype) {
  if (!can_cast(coefficient.dtype, dtype)) leave_unspecified(Exemption::UndocumentedPromotion);
}

}  // namespace

Pointwise::Pointwise(Call& call, std::initializer_list<Operand> operands, Domain domain,
                     Yields yields)
    : call_(call), yields_(yields) {
  ResultType promotion;
  for (const Operand& operand : operands) promotion.include(operand);
  inputs_.dtype = computation_dtype(call, domain, promotion.dtype());
  for (const Operand& operand : operands) with(operand);
  if (yields == Yields::Bool) comparing();
}

Pointwise& Pointwise::comparing() {
  if (category(dtype()) == Category::Integer) inputs_.compared = numbers_;
  return *this;
}

Pointwise& Pointwise::with(const Operand& input) {
  if (input.is_number()) {
    call_.may_reject_unless_fits(input, dtype());
    numbers_ |= 1U << count_;
  }
  if (!input.shape.empty() && !std::ranges::equal(shape_, input.shape)) {
    auto shape = broadcast(shape_, input.shape);
    require(shape.has_value(), "the shapes do not broadcast");
    shape_ = std::move(*shape);
  }
  inputs_.views.at(count_++) = call_.view(input);
  return *this;
}

Pointwise& Pointwise::with_coefficient(const Operand& input) {
  check_coefficient(input, dtype());
  return with(input);
}

Element Pointwise::coefficient(const Scalar& number) {
  check_coefficient(number, dtype());
  call_.may_reject_unless_fits(number, dtype());
  return convert(number.item(), dtype());
}

ExpectedTensor Pointwise::prepare() {
  for (View& view : std::span(inputs_.views).first(count_)) {
    // A zero-dim view ignores its index, and so needs no broadcasting.
    if (view.rank > 0) view = view.broadcast_to(shape_);
  }
  return allocate(yielded_dtype(yields_, dtype()), std::move(shape_));
}

/// An implementation may refuse the whole call for one element that has no integer value.
void Pointwise::allow_rejection_for(const ExpectedTensor& output) {
  if (!is_integral(dtype())) return;
  for (const Expectation& element : output.elements) {
    if (element.exemption == Exemption::IntegerDivisionByZero ||
        element.exemption == Exemption::NegativeIntegerPower) {
      call_.may_reject(element.exemption);
    }
  }
}

Pointwise plan_gradient(Call& call, const Tensor& gradient, const Tensor& self, Domain domain) {
  if (gradient.shape != self.shape) call.may_reject(Exemption::UndocumentedCall);
  if (gradient.dtype != self.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  return {call, {gradient, self}, domain};
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
