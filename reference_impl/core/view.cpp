#include "reference_impl/core/view.hpp"

#include "reference_impl/core/refusal.hpp"

namespace atenfuzz::reference {

View::View(const std::byte* data, DType dtype, Sizes shape, Sizes strides)
    : IndexSpace(shape), data(data), dtype(dtype) {
  // A stride that is never taken may be anything, even too large to count in bytes.
  if (count() == 0) return;
  for (int dim = 0; dim < rank; ++dim) {
    if (sizes[dim] > 1) steps[dim] = strides[dim] * item_size(dtype);
  }
}

void View::append(std::int64_t size, std::int64_t step) {
  if (rank == kMaxRank) decline("a tensor has too many dimensions");
  sizes[rank] = size;
  steps[rank++] = step;
}

View View::unsqueeze(int dim) const {
  View result(data, dtype, {}, {});
  for (int own = 0; own < dim; ++own) result.append(sizes[own], steps[own]);
  result.append(1, 0);
  for (int own = dim; own < rank; ++own) result.append(sizes[own], steps[own]);
  return result;
}

View View::broadcast_to(Sizes shape) const {
  View result(data, dtype, {}, {});
  int own = rank - static_cast<int>(shape.size());
  for (const std::int64_t size : shape) {
    result.append(size, own < 0 || sizes[own] == 1 ? 0 : steps[own]);
    ++own;
  }
  return result;
}

}  // namespace atenfuzz::reference
