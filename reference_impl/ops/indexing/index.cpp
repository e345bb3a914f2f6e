#include "reference_impl/ops/indexing/index.hpp"

#include <algorithm>

#include "reference_impl/core/dims.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

Integers entries_of(const Tensor& index) {
  const View entries = on_host(index);
  return select_each(index.shape, [&](const Index& at) { return entries[at].integer(); }).positions;
}

bool all_below(const Tensor& index, std::int64_t size) {
  return std::ranges::all_of(entries_of(index),
                             [size](std::int64_t entry) { return 0 <= entry && entry < size; });
}

Integers checked_entries(Call& call, Integers entries, std::int64_t size, Negatives negatives,
                         bool is_used) {
  for (std::int64_t& entry : entries) {
    if (entry < 0 && negatives == Negatives::Wrap) entry += size;
    if (0 <= entry && entry < size) continue;
    require(!is_used, "an index is out of range");
    call.may_reject(Exemption::UnusedArgument);
  }
  return entries;
}

void check_index(const Call& call, const Tensor& self, int dim, const Tensor& index) {
  if (index.numel() == 0) return;
  // Since pytorch/pytorch#151822, though the documentation still asks for int64.
  const bool takes_int32 = call.release() >= Release{2, 8};
  require(index.dtype == DType::Int64 || (takes_int32 && index.dtype == DType::Int32),
          "the index does not have an index dtype");
  const Sizes self_shape = at_least_1d(self.shape);
  const Sizes index_shape = at_least_1d(index.shape);
  require(index_shape.size() == self_shape.size(), "the index and self differ in rank");
  for (int other = 0; other < std::ssize(self_shape); ++other) {
    require(other == dim || index_shape[other] <= self_shape[other],
            "the index is larger than self");
  }
  require(all_below(index, self_shape[dim]), "an index is out of range");
}

Selection indexed_slices(Call& call, const Tensor& self, int axis, const Tensor& index,
                         Negatives negatives) {
  require(index.rank() <= 1, "the index is not a vector");
  require(is_index_dtype(index.dtype), "the index does not have an index dtype");
  const std::int64_t size = at_least_1d(self.shape)[axis];
  const bool are_slices_empty = std::ranges::count(self.shape, 0) > (size == 0 ? 1 : 0);
  return slices_along(self.shape, axis,
                      checked_entries(call, entries_of(index), size, negatives, !are_slices_empty));
}

Combination combination_named(Call& call, DType dtype, std::string_view reduce, bool include_self) {
  using Kind = Combination::Kind;
  if (reduce == "sum") return {Kind::Sum, include_self};
  if (reduce == "prod") return {Kind::Product, include_self};
  if (reduce == "mean") {
    if (dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
    return {Kind::Mean, include_self};
  }
  // ATen's ReductionType.h knows the extremes by two names each.
  if (reduce == "max" || reduce == "min") {
    call.may_reject(Exemption::UndocumentedCall);
  } else {
    require(reduce == "amax" || reduce == "amin", "reduce is unknown");
  }
  if (is_complex(dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return {reduce.ends_with("max") ? Kind::Greatest : Kind::Least, include_self};
}

View filling(Call& call, const Operand& value, DType dtype, const Selection& selection) {
  require(value.shape.empty(), "value is not zero-dim");
  call.may_reject_unless_fits(value, dtype);
  if (is_complex(value.dtype) && !is_complex(dtype)) call.may_reject(Exemption::ScalarOutOfRange);
  return value.host_view().broadcast_to(selection.shape);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
