// nonzero, whose shape depends on the data.
#include <cstdint>
#include <vector>

#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor nonzero(Call& call, const Tensor& self) {
  if (self.numel() > kMaxElements) decline("the call is too much work");
  const View input = Operand(self).host_view();
  std::vector<std::int64_t> found;
  for (std::int64_t position = 0; position < input.count(); ++position) {
    if (!input.flat(position).is_zero()) found.push_back(position);
  }
  const IndexSpace space(self.shape);
  const std::int64_t* const positions = call.device().input(Sizes(found));
  return call.compute(
      allocate(DType::Int64, {std::ssize(found), self.rank()}), ATENFUZZ_KERNEL(const Index& at) {
        return whole(DType::Int64, space.index(positions[at[0]])[at[1]]);
      });
}

}  // namespace

void define_nonzero(Registry& registry) { define(registry, "nonzero", "self", nonzero); }

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
