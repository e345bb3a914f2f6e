// expand, which repeats a tensor along new dimensions and those of size one.
#include <cstdint>

#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor expand(Call& call, const Tensor& self, Integers size, bool /*implicit*/) {
  require(size.size() >= self.shape.size(), "there are fewer sizes than dimensions");
  const std::size_t added = size.size() - self.shape.size();
  for (std::size_t dim = 0; dim < size.size(); ++dim) {
    const std::int64_t own = dim < added ? 1 : self.shape[dim - added];
    if (size[dim] == -1 && dim >= added) size[dim] = own;
    require(size[dim] >= 0, "a size is negative");
    require(own == 1 || own == size[dim], "a dimension whose size is not one is expanded");
  }
  return call.copy(call.view(self).broadcast_to(size), size);
}

}  // namespace

void define_expand(Registry& registry) { define(registry, "expand", "self size implicit", expand); }

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
