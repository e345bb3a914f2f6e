// Puts a tensor in a form that source code can write out.
#pragma once

#include <optional>
#include <utility>

#include "harness/case/tensor.hpp"

namespace atenfuzz::reproducer {

/// The dtype of what `item()` returns: float64 or complex128, or an integral dtype unchanged.
DType widest_of(DType dtype);

/// A tensor of a raw dtype as integers of the same size, since few operators can fill a raw one.
Tensor as_bits(Tensor raw);

/// The whole of a tensor's storage, as a flat tensor.
Tensor storage_of(const Tensor& tensor);

/// A flat tensor's nonzero elements and their positions, if it is long and they are few.
std::optional<std::pair<Tensor, Tensor>> as_scattered(const Tensor& flat);

}  // namespace atenfuzz::reproducer
