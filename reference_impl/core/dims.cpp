#include "reference_impl/core/dims.hpp"

#include <algorithm>
#include <array>

#include "reference_impl/core/refusal.hpp"

namespace atenfuzz::reference {

int wrap_dim(std::int64_t dim, int rank) {
  const int count = std::max(rank, 1);
  require(-count <= dim && dim < count, "dim is out of range");
  return static_cast<int>(dim < 0 ? dim + count : dim);
}

DimSet wrap_dims(Sizes dims, int rank) {
  DimSet set;
  for (const std::int64_t dim : dims) set.set(wrap_dim(dim, rank));
  require(set.count() == dims.size(), "a dim is repeated");
  return set;
}

Sizes at_least_1d(Sizes shape) {
  static constexpr std::array<std::int64_t, 1> kOneElement = {1};
  return shape.empty() ? Sizes(kOneElement) : shape;
}

}  // namespace atenfuzz::reference
