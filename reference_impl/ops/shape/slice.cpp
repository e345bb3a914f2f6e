// The operators that take evenly spaced positions along one dimension, or replace them.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/ops/shape/contents.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

using Bound = std::optional<std::int64_t>;

struct Slice {
  int dim;
  std::int64_t start;
  std::int64_t length;
  std::int64_t step = 1;

  [[nodiscard]] Tensor of(const Tensor& tensor) const {
    return strided::narrow(tensor, dim, start, length, step);
  }
};

Slice python_slice(const Tensor& self, std::int64_t dim, Bound start, Bound end,
                   std::int64_t step) {
  const int axis = existing_dim(self, dim);
  require(step > 0, "step is not positive");
  const std::int64_t first = slice_bound(start.value_or(0), self.shape[axis]);
  const std::int64_t past = slice_bound(end.value_or(INT64_MAX), self.shape[axis]);
  return {axis, first, past > first ? ((past - first - 1) / step) + 1 : 0, step};
}

Slice single_position(const Tensor& self, std::int64_t dim, std::int64_t index) {
  const int axis = existing_dim(self, dim);
  const std::int64_t size = self.shape[axis];
  require(-size <= index && index < size, "index is out of range");
  return {axis, slice_bound(index, size), 1};
}

ExpectedTensor slice(Call& call, const Tensor& self, std::int64_t dim, Bound start, Bound end,
                     std::int64_t step) {
  return contents(call, python_slice(self, dim, start, end, step).of(self));
}

ExpectedTensor select(Call& call, const Tensor& self, std::int64_t dim, std::int64_t index) {
  const Slice position = single_position(self, dim, index);
  return contents(call, strided::select(self, position.dim, position.start));
}

ExpectedTensor narrow(Call& call, const Tensor& self, std::int64_t dim, std::int64_t start,
                      std::int64_t length) {
  const int axis = existing_dim(self, dim);
  const std::int64_t size = self.shape[axis];
  require(-size <= start && start <= size, "start is out of range");
  start = slice_bound(start, size);
  require(0 <= length && length <= size - start, "length is out of range");
  return contents(call, strided::narrow(self, axis, start, length));
}

ExpectedTensor narrow_at_tensor(Call& call, const Tensor& self, std::int64_t dim,
                                const Tensor& start, std::int64_t length) {
  require(start.rank() == 0 && category(start.dtype) == Category::Integer,
          "start is not a zero-dim integer");
  return narrow(call, self, dim, Operand(start).item().integer(), length);
}

ExpectedTensor unfold(Call& call, const Tensor& self, std::int64_t dimension, std::int64_t size,
                      std::int64_t step) {
  const int axis = wrap_dim(dimension, self.rank());
  require(0 <= size && size <= at_least_1d(self.shape)[axis], "size is out of range");
  require(step > 0, "step is not positive");
  if (self.rank() == 0) return contents(call, strided::expand(self, {size}));
  return contents(call, strided::unfold(self, axis, size, step));
}

ExpectedTensor replace_slice(Call& call, const Tensor& self, const Slice& part, const Tensor& src) {
  require(src.shape == part.of(self).shape, "src does not have the shape of the slice");
  if (src.dtype != self.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  const View outside = call.view(self);
  const View inside = call.view(src);
  return call.compute(
      allocate(self.dtype, self.shape), ATENFUZZ_KERNEL(Index at) {
        const std::int64_t distance = at[part.dim] - part.start;
        if (distance < 0 || distance % part.step != 0 || distance / part.step >= part.length) {
          return outside[at];
        }
        at[part.dim] = distance / part.step;
        return convert(inside[at], outside.dtype);
      });
}

ExpectedTensor slice_scatter(Call& call, const Tensor& self, const Tensor& src, std::int64_t dim,
                             Bound start, Bound end, std::int64_t step) {
  return replace_slice(call, self, python_slice(self, dim, start, end, step), src);
}

ExpectedTensor select_scatter(Call& call, const Tensor& self, const Tensor& src, std::int64_t dim,
                              std::int64_t index) {
  const Slice position = single_position(self, dim, index);
  require(src.rank() + 1 == self.rank(), "src does not have the shape of the slice");
  return replace_slice(call, self, position, strided::unsqueeze(src, position.dim));
}

}  // namespace

void define_slice(Registry& registry) {
  define(registry, "slice", "self dim start end step", slice);
  define(registry, "select", "self dim index", select);
  define(registry, "narrow", "self dim start length", narrow);
  define(registry, "narrow", "self dim start length", narrow_at_tensor);
  define(registry, "unfold", "self dimension size step", unfold);
  define(registry, "slice_scatter", "self src dim start end step", slice_scatter);
  define(registry, "select_scatter", "self src dim index", select_scatter);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
