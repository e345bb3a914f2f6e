// The running extremes, and where they are: cummax and cummin.
#include <cstdint>
#include <string_view>
#include <utility>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/reduction/ties.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

struct RunningExtreme {
  Element value;
  std::int64_t index = 0;
  bool is_tied = false;
};

/// The extreme of a line's elements up to `last`. A NaN beats every number.
ATENFUZZ_OUT_OF_LINE RunningExtreme extreme_until(const Line& line, std::int64_t last,
                                                  bool greatest) {
  RunningExtreme best{line[0]};
  for (std::int64_t i = 1; i <= last; ++i) {
    const Element element = line[i];
    if (same_value(element, best.value)) {
      best.is_tied = true;
    } else if (element.is_nan() || (greatest ? best.value < element : element < best.value)) {
      best = {element, i};
    }
  }
  return best;
}

std::string_view points_backwards(const ReturnedIndex& returned) {
  return returned.index <= returned.place ? "" : "an index is past its own position";
}

Outputs running_extremes(Call& call, const Tensor& self, std::int64_t dim, bool greatest) {
  const int axis = wrap_dim(dim, self.rank());
  if (is_complex(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const View input = call.view(self);
  ExpectedTensor values = call.compute(
      allocate(self.dtype, self.shape, at_least_1d(self.shape)[axis]),
      ATENFUZZ_KERNEL(const Index& at) {
        return extreme_until(input.line(at, axis), at[axis], greatest).value;
      });
  ExpectedTensor indices = call.compute(
      allocate(DType::Int64, self.shape), ATENFUZZ_KERNEL(const Index& at) {
        const RunningExtreme best = extreme_until(input.line(at, axis), at[axis], greatest);
        return index_unless_tied(best.index, best.is_tied);
      });
  return values_with_indices(self, axis, std::move(values), std::move(indices), points_backwards);
}

Outputs cummax(Call& call, const Tensor& self, std::int64_t dim) {
  return running_extremes(call, self, dim, true);
}

Outputs cummin(Call& call, const Tensor& self, std::int64_t dim) {
  return running_extremes(call, self, dim, false);
}

}  // namespace

void define_cummax(Registry& registry) {
  define(registry, "cummax", "self dim", cummax);
  define(registry, "cummin", "self dim", cummin);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
