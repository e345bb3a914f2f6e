// Sums of products of 16-bit floats are taken in float32, and rounded once at the end.
#pragma once

#include "reference_impl/core/element.hpp"
#include "reference_impl/ops/backend.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The dtype in which the products of elements are formed and added.
ATENFUZZ_HOST_DEVICE inline DType factor_dtype(DType dtype) {
  return is_floating(dtype) && item_size(dtype) == 2 ? DType::Float32 : dtype;
}

ATENFUZZ_HOST_DEVICE inline Element as_factor(Element element) {
  element.dtype = factor_dtype(element.dtype);
  return element;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
