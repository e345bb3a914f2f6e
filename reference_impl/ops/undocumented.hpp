// For calls that no document covers. They may be rejected, but a result must still be right.
#pragma once

#include "reference_impl/core/tensor.hpp"
#include "reference_impl/ops/call.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The tensor, cast to a dtype whose category is not lower. A copy lives as long as the result.
Tensor converted(const Tensor& tensor, DType dtype);

/// A further operand of an operator that promises no promotion, in the dtype of its first one. The
/// result may have that dtype or the promoted one, so the call is unspecified unless they agree.
Tensor alongside(Call& call, const Tensor& other, DType dtype);

/// `alpha` or `beta`, in the dtype of what it multiplies. It is unspecified if that would lose a
/// fraction or an imaginary part.
Element coefficient_in(Call& call, const Scalar& number, DType dtype);

/// An output of which only the dtype and the shape are known. The call may be rejected.
ExpectedTensor without_values(Call& call, DType dtype, Shape shape, Exemption exemption);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
