// The plan of the losses that compare each element of an input with one of a target.
#pragma once

#include <cstdint>

#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/loss/loss.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// An input and a target, broadcast to one shape.
struct Compared {
  Workspace work;
  Shape shape;
  Staged input;
  Staged target;

  Compared(Call& call, const Tensor& self, const Tensor& other)
      : Compared(call, self, other, floating_dtype(self, other)) {}

  Compared(Call& call, const Tensor& self, const Tensor& other, DType dtype)
      : work(call, dtype),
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

/// Only the distances promise to broadcast, so the other losses may refuse to.
inline Compared of_one_shape(Call& call, const Tensor& self, const Tensor& target, DType dtype) {
  if (self.shape != target.shape) call.may_reject(Exemption::UndocumentedCall);
  return {call, self, target, dtype};
}

inline Compared of_one_shape(Call& call, const Tensor& self, const Tensor& target) {
  return of_one_shape(call, self, target, floating_dtype(self, target));
}

/// A distance starts with a subtraction, so if it takes mixed dtypes, it promotes them as that
/// does.
inline Compared of_distance(Call& call, const Tensor& self, const Tensor& target) {
  ResultType promoted;
  promoted.include(self);
  promoted.include(target);
  if (!is_floating(promoted.dtype())) leave_unspecified(Exemption::UndefinedForDType);
  if (self.dtype != target.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  return {call, self, target, promoted.dtype()};
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
