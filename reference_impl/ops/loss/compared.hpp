// The plan of the losses that compare each element of an input with one of a target.
#pragma once

#include <cstdint>

#include "reference_impl/ops/loss/loss.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// An input and a target, broadcast to one shape.
struct Compared {
  Workspace work;
  Shape shape;
  Staged input;
  Staged target;

  Compared(Call& call, const Tensor& self, const Tensor& other)
      : work(call, floating_dtype(self, other)),
        shape(common_shape(self, other)),
        input(work.read(self, shape)),
        target(work.read(other, shape)) {}

  static Shape common_shape(const Tensor& self, const Tensor& other) {
    const auto shape = broadcast(self.shape, other.shape);
    require(shape.has_value(), "the input and the target do not broadcast");
    return *shape;
  }

  /// A weight that broadcasts to the losses, or ones.
  Staged weights(const OptionalTensor& weight) {
    if (weight && weight->dtype != work.dtype()) {
      leave_unspecified(Exemption::UndocumentedPromotion);
    }
    presume(!weight || broadcast(weight->shape, shape) == shape);
    return work.read(weight, shape, 1);
  }

  template <class Formula>
  struct Kernel {
    Staged input;
    Staged target;
    Formula formula;

    ATENFUZZ_HOST_DEVICE Element operator()(std::int64_t i) const {
      return formula(input[i], target[i]);
    }
  };

  /// The loss of `Element formula(const Element& input, const Element& target)`.
  template <class Formula>
  ExpectedTensor loss(std::int64_t reduction, const Formula& formula) {
    return reduce_losses(work, work.map(input.count, Kernel<Formula>{input, target, formula}),
                         shape, reduction);
  }
};

/// Only the distances promise to broadcast.
inline Compared of_one_shape(Call& call, const Tensor& self, const Tensor& target) {
  presume(self.shape == target.shape);
  return {call, self, target};
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
