// diff, the n-th forward difference.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/reduction/element_table.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// A tensor to prepend or append, or an empty one in its place.
View extension(Call& call, const Tensor& self, int axis, const std::optional<Tensor>& part) {
  View view = call.view(part ? *part : self);
  require(view.rank == self.rank(), "prepend or append differs from self in rank");
  for (int dim = 0; dim < view.rank; ++dim) {
    require(dim == axis || view.sizes[dim] == self.shape[dim],
            "prepend or append differs from self in another dimension than dim");
  }
  if (!part) view.sizes[axis] = 0;
  return view;
}

/// The first difference of a table, whose space is one longer along `axis` than `shorter`.
ElementTable differences(Call& call, const ElementTable& table, const IndexSpace& shorter,
                         int axis) {
  IndexSpace longer = shorter;
  ++longer.sizes[axis];
  const Element* const elements = call.device().input(std::span(table));
  return tabulate_elements(
      call, shorter, ATENFUZZ_KERNEL(const Index& at) {
        Index next = at;
        ++next[axis];
        const Element from = elements[longer.position(at)];
        const Element to = elements[longer.position(next)];
        return to.dtype == DType::Bool ? boolean(!(to == from)) : to - from;
      });
}

/// The difference of order zero.
ExpectedTensor unchanged(Call& call, const Tensor& self, std::int64_t dim, bool is_extended) {
  // NumPy returns self alone, though the documentation has the parts joined first.
  if (is_extended) leave_unspecified(Exemption::UndocumentedCall);
  if (dim < -self.rank() || dim >= self.rank()) call.may_reject(Exemption::UnusedArgument);
  return call.copy(call.view(self), self.shape);
}

ExpectedTensor diff(Call& call, const Tensor& self, std::int64_t n, std::int64_t dim,
                    const std::optional<Tensor>& prepend, const std::optional<Tensor>& append) {
  require(self.rank() > 0, "self is zero-dim");
  require(n >= 0, "n is negative");
  // 1.9 documents the first difference alone.
  if (n != 1 && call.release() < Release{1, 11}) call.may_reject(Exemption::UndocumentedCall);
  if (n == 0) return unchanged(call, self, dim, prepend || append);
  const int axis = wrap_dim(dim, self.rank());
  const View before = extension(call, self, axis, prepend);
  const View input = call.view(self);
  const View after = extension(call, self, axis, append);
  const DType dtype = promote_types(promote_types(before.dtype, self.dtype), after.dtype);

  IndexSpace space = input;
  space.sizes[axis] += before.sizes[axis] + after.sizes[axis];
  Shape shape = self.shape;
  shape[axis] = std::max<std::int64_t>(space.sizes[axis] - n, 0);
  ExpectedTensor output = allocate(dtype, shape, n);
  if (output.elements.empty()) return output;
  if (space.count() * n > kMaxWork) decline("the call is too much work");

  ElementTable table = tabulate_elements(
      call, space, ATENFUZZ_KERNEL(const Index& at) {
        const std::int64_t i = at[axis] - before.sizes[axis];
        const std::int64_t past = i - input.sizes[axis];
        return convert(i < 0      ? before[at]
                       : past < 0 ? input.line(at, axis)[i]
                                  : after.line(at, axis)[past],
                       dtype);
      });
  while (space.sizes[axis] > shape[axis]) {
    --space.sizes[axis];
    table = differences(call, table, space, axis);
  }
  std::ranges::transform(table, output.elements.begin(), expect);
  return output;
}

}  // namespace

void define_diff(Registry& registry) {
  define(registry, "diff", "self n dim prepend append", diff);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
