// Moves a tensor's logical values into strided storage, and back.
#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/case/tensor.hpp"

namespace atenfuzz {

/// The bytes of storage that a view needs, its offset included. It saturates at INT64_MAX.
std::int64_t storage_bytes(DType dtype, Sizes shape, Sizes strides, std::int64_t offset);
std::int64_t storage_bytes(const Tensor& tensor);

/// Writes the values in order, so that where strides overlap the last one wins. What is stored for
/// a `conj` or `neg` view is what it takes for the view to show the values.
void write_to_storage(const Tensor& tensor, std::byte* storage);

/// The inverse: fills `tensor.data` from storage, by the tensor's layout.
void read_from_storage(Tensor& tensor, const std::byte* storage);

/// Makes `data` what a reader of the storage would see, where strides overlap.
void settle_overlap(Tensor& tensor);

}  // namespace atenfuzz
