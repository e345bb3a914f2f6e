// Comparing operands of different dtypes, which may be done before or after they are promoted.
#pragma once

#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/backend.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// A result is specified only where it is the same in both dtypes.
struct ComparedDTypes {
  DType promoted;
  DType widest;  // of that category; the same as `promoted` if neither operand is converted

  ComparedDTypes(const Operand& a, const Operand& b) {
    ResultType result;
    result.include(a);
    result.include(b);
    promoted = result.dtype();
    widest = a.dtype == b.dtype      ? promoted
             : is_integral(promoted) ? DType::Int64
             : is_floating(promoted) ? DType::Float64
                                     : DType::Complex128;
  }

  /// The result of `Element compare(DType)`.
  template <class Compare>
  ATENFUZZ_HOST_DEVICE Element in_both(Compare compare) const {
    if (promoted == widest) return compare(promoted);
    return either(compare(promoted), compare(widest), Exemption::OperandPrecision);
  }
};

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
