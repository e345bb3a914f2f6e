#include "reference_impl/core/promotion.hpp"

#include <ranges>
#include <utility>

#include "reference_impl/core/refusal.hpp"

namespace atenfuzz::reference {
namespace {

/// A Python number says which category it is of, but not how precise.
DType promoted_as(const Operand& operand) {
  if (!operand.is_number() || is_integral(operand.dtype)) return operand.dtype;
  return is_complex(operand.dtype) ? complex_dtype(kDefaultFloat) : kDefaultFloat;
}

DType prevail(DType stronger, DType weaker) {
  if (category(weaker) <= category(stronger)) return stronger;
  // The result is complex64 in the releases that have no complex form of bfloat16.
  if (stronger == DType::BFloat16) leave_unspecified(Exemption::UndocumentedPromotion);
  return is_floating(stronger) ? complex_dtype(stronger) : weaker;
}

}  // namespace

DType complex_dtype(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::Float16: return DType::Complex32;
    case DType::Float64: return DType::Complex128;
    default: return DType::Complex64;
  }
}

DType promote_types(DType a, DType b) {
  if (a == b) return a;
  if (category(a) < category(b)) std::swap(a, b);
  if (is_complex(a) && !is_integral(b)) {
    return complex_dtype(promote_types(real_dtype(a), real_dtype(b)));
  }
  if (category(a) != category(b)) return a;
  if (item_size(a) != item_size(b)) return item_size(a) > item_size(b) ? a : b;
  // Neither of uint8 and int8 holds the other, nor of float16 and bfloat16.
  return is_integral(a) ? DType::Int16 : DType::Float32;
}

void ResultType::include(const Operand& operand) {
  std::optional<DType>& dtype = by_kind_.at(static_cast<std::size_t>(operand.kind));
  dtype = dtype ? promote_types(*dtype, promoted_as(operand)) : promoted_as(operand);
}

DType ResultType::dtype() const {
  std::optional<DType> result;
  for (const std::optional<DType>& stronger : std::views::reverse(by_kind_)) {
    if (stronger) result = result ? prevail(*stronger, *result) : *stronger;
  }
  return result.value();
}

}  // namespace atenfuzz::reference
