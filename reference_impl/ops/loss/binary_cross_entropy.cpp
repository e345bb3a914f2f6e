// The cross entropy of two outcomes, from probabilities or from logits.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "reference_impl/ops/loss/compared.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

bool holds_probabilities(const Tensor& tensor) {
  return holds_throughout(tensor, [](const Element& x) { return 0 <= x.real() && x.real() <= 1; });
}

/// torch.nn.BCELoss clamps its logarithms, so that the loss is finite.
ATENFUZZ_OUT_OF_LINE Element clamped_log(const Element& x) {
  return inexact::monotonic(x, 4,
                            [](double t) { return t > 0 ? std::max(std::log(t), -100.0) : -100; });
}

ExpectedTensor binary_cross_entropy(Call& call, const Tensor& self, const Tensor& target,
                                    const OptionalTensor& weight, std::int64_t reduction) {
  // Its kernel drops the dimensions of size one, and the rest then pair up otherwise.
  presume(self.shape == target.shape);
  Compared pair(call, self, target);
  require(holds_probabilities(self), "an input is not between 0 and 1");
  if (!holds_probabilities(target)) call.may_reject(Exemption::DeliberateCheck);
  const Staged x = pair.input;
  const Staged y = pair.target;
  const Staged w = pair.weights(weight);
  const Element one = whole(self.dtype, 1);
  const Staged losses = pair.work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return -w[i] * ((y[i] * clamped_log(x[i])) + ((one - y[i]) * clamped_log(one - x[i])));
      });
  return reduce_losses(pair.work, losses, pair.shape, reduction);
}

ExpectedTensor binary_cross_entropy_with_logits(Call& call, const Tensor& self,
                                                const Tensor& target, const OptionalTensor& weight,
                                                const OptionalTensor& pos_weight,
                                                std::int64_t reduction) {
  Compared pair = of_one_shape(call, self, target);
  const Staged x = pair.input;
  const Staged y = pair.target;
  const Staged w = pair.weights(weight);
  const Staged p = pair.weights(pos_weight);
  const Element one = whole(self.dtype, 1);
  const Staged losses = pair.work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        if (std::isinf(x[i].real()) || std::isinf(y[i].real()) || std::isinf(p[i].real())) {
          return unspecified(one.dtype, Exemption::EvaluationOrder);
        }
        // This is -log σ(x), and x more is -log(1 - σ(x)).
        const Element surprise = inexact::softplus(-x[i]);
        return w[i] * (((one - y[i]) * x[i]) + ((one + ((p[i] - one) * y[i])) * surprise));
      });
  return reduce_losses(pair.work, losses, pair.shape, reduction);
}

}  // namespace

void define_binary_cross_entropy(Registry& registry) {
  define(registry, "binary_cross_entropy", "self target weight reduction", binary_cross_entropy);
  define(registry, "binary_cross_entropy_with_logits", "self target weight pos_weight reduction",
         binary_cross_entropy_with_logits);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
