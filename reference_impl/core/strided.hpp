// Views of a tensor: the same storage, with another shape and other strides.
//
// Dims are counted from the front, and the caller has checked them.
#pragma once

#include <cstdint>

#include "reference_impl/core/tensor.hpp"

namespace atenfuzz::reference::strided {

/// Zeros that take no storage. The call is declined if the shape is past a limit.
Tensor zeros(DType dtype, const Shape& shape);

/// Dimension `i` of the result is dimension `order[i]` of the tensor.
Tensor permute(const Tensor& tensor, Sizes order);
Tensor transpose(const Tensor& tensor, int first, int second);

/// Every `step`th element along `dim`, `length` times from `start` on.
Tensor narrow(const Tensor& tensor, int dim, std::int64_t start, std::int64_t length,
              std::int64_t step = 1);
Tensor select(const Tensor& tensor, int dim, std::int64_t index);
Tensor unsqueeze(Tensor tensor, int dim);

/// Without both dimensions, and with their diagonal as the last one. A positive offset moves it
/// along `columns`.
Tensor diagonal(const Tensor& tensor, std::int64_t offset, int rows, int columns);

/// Windows along `dim`, whose elements are the last dimension.
Tensor unfold(const Tensor& tensor, int dim, std::int64_t size, std::int64_t step);

/// Repeated to fill a shape that its own broadcasts to.
Tensor expand(const Tensor& tensor, const Shape& shape);

/// With leading dimensions of size one, if it has fewer than `rank`.
Tensor with_rank(Tensor tensor, int rank);

}  // namespace atenfuzz::reference::strided
