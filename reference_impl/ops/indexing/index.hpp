// The checks on index tensors and masks that the indexing operators share. They follow the
// documentation, and ATen's own checks where that is silent.
#pragma once

#include <cstdint>
#include <string_view>

#include "reference_impl/ops/indexing/selection.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

inline View on_host(const Operand& operand) { return operand.host_view(); }

inline bool is_index_dtype(DType dtype) { return dtype == DType::Int64 || dtype == DType::Int32; }

/// The elements of an integer tensor, in row-major order.
Integers entries_of(const Tensor& index);

/// Whether every element of an integer tensor is at least zero and below `size`.
bool all_below(const Tensor& index, std::int64_t size);

/// Whether a negative entry counts from the end, or is out of range.
enum class Negatives : std::uint8_t { Wrap, Invalid };

/// The entries as positions among `size`. One that is out of range rejects the call if `is_used`:
/// otherwise the slice that it would select is empty, and it need not be looked at.
Integers checked_entries(Call& call, Integers entries, std::int64_t size, Negatives negatives,
                         bool is_used = true);

/// Rejects an index that cannot address `self` along `dim`. An empty index is never wrong.
void check_index(const Call& call, const Tensor& self, int dim, const Tensor& index);

/// The slices of `self` that a vector of indices names.
Selection indexed_slices(Call& call, const Tensor& self, int axis, const Tensor& index,
                         Negatives negatives);

/// What the `reduce` and `include_self` of scatter_reduce and index_reduce ask for.
Combination combination_named(Call& call, DType dtype, std::string_view reduce, bool include_self);

/// A number or a zero-dim tensor, as the values that fill a selection of a tensor of `dtype`.
View filling(Call& call, const Operand& value, DType dtype, const Selection& selection);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
