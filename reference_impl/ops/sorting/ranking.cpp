#include "reference_impl/ops/sorting/ranking.hpp"

#include <span>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Shell's sort, which needs no room of its own. Breaking ties by position makes it stable.
ATENFUZZ_HOST_DEVICE void sort_positions(const View& slice, bool descending, std::int64_t* order) {
  const std::int64_t size = slice.count();
  for (std::int64_t i = 0; i < size; ++i) order[i] = i;
  for (std::int64_t gap = size; gap > 1;) {
    gap = (gap / 3) + (gap > 2 ? 0 : 1);
    for (std::int64_t i = gap; i < size; ++i) {
      const std::int64_t own = order[i];
      const Element element = slice.flat(own);
      std::int64_t place = i;
      for (; place >= gap; place -= gap) {
        const std::int64_t other = order[place - gap];
        const Element rival = slice.flat(other);
        const bool goes_first =
            same_value(element, rival) ? own < other : sorts_before(element, rival, descending);
        if (!goes_first) break;
        order[place] = other;
      }
      order[place] = own;
    }
  }
}

Integers stable_order(Call& call, const ReducedSlices& slices, bool descending) {
  const std::int64_t length = slices.reduced.count();
  if (slices.kept.count() * length > kMaxElements) decline("the call is too much work");
  Integers order(slices.kept.count() * length);
  if (order.empty()) return order;
  std::int64_t* const table = call.device().output(std::span(order));
  call.device().launch(
      slices.kept, ATENFUZZ_KERNEL(const Index& at, std::int64_t position) {
        sort_positions(slices[at], descending, table + (position * length));
      });
  return order;
}

}  // namespace

Ranking::Ranking(Call& call, const Tensor& self, DimSet dims, bool keepdim, bool descending)
    : Reduction(call, self, dims, keepdim) {
  if (is_complex(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  order_ = stable_order(call, slices(), descending);
  ranked_ = {slices(), call.device().input(Sizes(order_))};
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
