#include "reference_impl/ops/call.hpp"

#include <algorithm>

#include "reference_impl/core/conversion.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

ExpectedTensor allocate(DType dtype, Shape shape, std::int64_t reads) {
  admit(dtype);
  admit(shape);
  const std::int64_t count = numel(shape);
  if (count > kMaxElements) decline("an output has too many elements");
  if (count * std::min(reads, kMaxWork + 1) > kMaxWork) decline("the call is too much work");
  return {dtype, std::move(shape), std::vector<Expectation>(count)};
}

void Call::may_reject_unless_fits(const Operand& number, DType dtype) {
  if (!fits(number.item(), dtype)) may_reject(Exemption::ScalarOutOfRange);
}

View Call::view(const Operand& operand) {
  const std::size_t bytes = extent(operand.shape, operand.strides) * item_size(operand.dtype);
  return {device_.input(std::span(operand.data, bytes)), operand.dtype, operand.shape,
          operand.strides};
}

ExpectedTensor Call::copy(const View& from, Shape shape) {
  admit(shape);
  const IndexSpace space(shape);
  return compute(
      allocate(from.dtype, std::move(shape)),
      ATENFUZZ_KERNEL(const Index& at) { return from.flat(space.position(at)); });
}

Outputs Call::finish(Outputs outputs) const {
  outputs.may_reject = may_reject_;
  return outputs;
}

Outputs Call::finish(ExpectedTensor output) const { return finish(outputs_of(std::move(output))); }

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
