// Moves a tensor's logical values into strided storage, and back.
#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/case/tensor.hpp"

namespace atenfuzz {

/// The most storage that a case may have, apart from that of tensors with huge gaps.
inline constexpr std::int64_t kMaxCaseBytes = std::int64_t{1} << 30;

/// The bytes of storage that a view needs, its offset included. It saturates at INT64_MAX.
std::int64_t storage_bytes(DType dtype, Sizes shape, Sizes strides, std::int64_t offset);
std::int64_t storage_bytes(const Tensor& tensor);

/// Whether a few elements lie far apart in a huge storage, as they do to reach offsets past 2^31.
/// Such storage is only reserved: no code may touch more of it than the elements.
bool has_huge_gaps(const Tensor& tensor);

/// The same tensor with gaps of one element.
Tensor with_small_gaps(const Tensor& tensor);

/// What its storage holds at its elements, as a new contiguous tensor.
Tensor stored_elements(const Tensor& tensor);

/// Writes the values in order, so that where strides overlap the last one wins. What is stored for
/// a `conj` or `neg` view is what it takes for the view to show the values.
void write_to_storage(const Tensor& tensor, std::byte* storage);

/// The inverse: fills `tensor.data` from storage, by the tensor's layout.
void read_from_storage(Tensor& tensor, const std::byte* storage);

/// Makes `data` what a reader of the storage would see, where strides overlap.
void settle_overlap(Tensor& tensor);

}  // namespace atenfuzz
