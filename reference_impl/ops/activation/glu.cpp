// The gated linear unit: the first half of a dimension, times the sigmoid of the second.
#include <cstdint>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/activation/activation.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The shape of either half.
Shape halved(const Tensor& self, std::int64_t dim) {
  require(self.rank() > 0, "self is zero-dim");
  Shape shape = self.shape;
  std::int64_t& size = shape[wrap_dim(dim, self.rank())];
  require(size % 2 == 0, "the dimension to halve has an odd size");
  size /= 2;
  if (!is_floating(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return shape;
}

ExpectedTensor glu(Call& call, const Tensor& self, std::int64_t dim) {
  const Shape shape = halved(self, dim);
  const int axis = wrap_dim(dim, self.rank());
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, shape), ATENFUZZ_KERNEL(const Index& at) {
        const Line line = input.line(at, axis);
        return line[at[axis]] * sigmoid_of(line[at[axis] + (line.size / 2)]);
      });
}

ExpectedTensor glu_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                            std::int64_t dim) {
  if (grad_output.shape != halved(self, dim)) leave_unspecified(Exemption::UndocumentedCall);
  if (grad_output.dtype != self.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  const int axis = wrap_dim(dim, self.rank());
  const View input = call.view(self);
  const View gradient = call.view(grad_output);
  return call.compute(
      allocate(self.dtype, self.shape), ATENFUZZ_KERNEL(const Index& at) {
        const Line line = input.line(at, axis);
        const std::int64_t half = line.size / 2;
        const std::int64_t i = at[axis] % half;
        const Element gate = sigmoid_of(line[half + i]);
        const Element grad = gradient.line(at, axis)[i];
        return at[axis] < half ? chain(grad, gate) : chain(grad, line[i], gate * (1 - gate));
      });
}

}  // namespace

void define_glu(Registry& registry) {
  define(registry, "glu", "self dim", glu);
  define(registry, "glu_backward", "grad_output self dim", glu_backward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
