#include "reference_impl/ops/normalization/workspace.hpp"

#include <algorithm>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/dims.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

Partition Partition::lines(Sizes shape, int dim) {
  const Sizes sizes = at_least_1d(shape);
  return lines(numel(sizes.first(dim)), sizes[dim], numel(sizes.subspan(dim + 1)));
}

Partition Partition::slices(Sizes shape, int dim) {
  Partition parts = lines(shape, dim);
  parts.is_lines_ = false;
  return parts;
}

std::span<Element> Workspace::reserve(std::int64_t count, std::int64_t reads) {
  if (count > kMaxElements || count * std::min(reads, kMaxWork + 1) > kMaxWork) {
    decline("the call is too much work");
  }
  return stages_.emplace_back(count);
}

Staged Workspace::read(const Tensor& tensor, Sizes shape) {
  admit(shape);
  const View view = call_.view(tensor).broadcast_to(shape);
  const DType dtype = dtype_;
  return map(
      view.count(), ATENFUZZ_KERNEL(std::int64_t i) { return convert(view.flat(i), dtype); });
}

Staged Workspace::read(const OptionalTensor& tensor, Sizes shape, int absent) {
  if (tensor) return read(*tensor, shape);
  const Element filling = whole(dtype_, absent);
  return map(numel(shape), ATENFUZZ_KERNEL(std::int64_t) { return filling; });
}

Staged Workspace::product(const Staged& a, const Staged& b) {
  return map(a.count, ATENFUZZ_KERNEL(std::int64_t i) { return a[i] * b[i]; });
}

Staged Workspace::reduce(const Staged& terms, const Partition& parts, bool averages) {
  const DType dtype = dtype_;
  return map(
      parts.count(), ATENFUZZ_KERNEL(std::int64_t part) {
        Sum total(dtype);
        for (std::int64_t i = 0; i < parts.size(); ++i) total.include(terms[parts.member(part, i)]);
        return averages ? total.mean() : total.result();
      });
}

ExpectedTensor Workspace::output(const Staged& stage, Shape shape, DType dtype) {
  ExpectedTensor tensor = allocate(dtype, std::move(shape));
  const IndexSpace space(tensor.shape);
  return call_.compute(
      std::move(tensor),
      ATENFUZZ_KERNEL(const Index& at) { return convert(stage[space.position(at)], dtype); });
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
