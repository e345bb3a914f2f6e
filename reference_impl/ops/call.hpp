// What an operator is given besides its arguments: the release, and a backend to compute on.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "reference_impl/core/answer.hpp"
#include "reference_impl/core/operand.hpp"
#include "reference_impl/core/refusal.hpp"
#include "reference_impl/core/release.hpp"
#include "reference_impl/ops/backend.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// An output whose elements are yet to be computed. Each will read about `reads` input elements.
/// The call is declined if that is past a limit.
ExpectedTensor allocate(DType dtype, Shape shape, std::int64_t reads = 1);

/// Makes a kernel that returns an element into one that stores what is expected of it.
template <class Kernel>
struct Storing {
  Kernel kernel;
  Expectation* elements;

  ATENFUZZ_HOST_DEVICE void operator()(const Index& at, std::int64_t position) const {
    elements[position] = expect(kernel(at));
  }
};

class Call {
 public:
  explicit Call(Release release) : release_(release) {}

  [[nodiscard]] Release release() const { return release_; }

  /// Lets a clean rejection pass as well as the outputs.
  void may_reject(Exemption exemption) { may_reject_ = exemption; }

  /// The same, if a Python number is outside the range of the dtype that it is converted to.
  void may_reject_unless_fits(const Operand& number, DType dtype);

  /// The operand, where kernels can read it.
  View view(const Operand& operand);

  /// For an operator whose kernel computes a slice, or reads a table that the plan made.
  Device& device() { return device_; }

  /// Fills an output from `allocate` with `Element kernel(const Index&)`.
  template <class Kernel>
  ExpectedTensor compute(ExpectedTensor output, const Kernel& kernel) {
    device_.launch(IndexSpace(output.shape),
                   Storing<Kernel>{kernel, device_.output(std::span(output.elements))});
    return output;
  }

  /// An output that holds a view's elements in row-major order.
  ExpectedTensor copy(const View& from, Shape shape);

  /// The answer, from what the operator returned.
  [[nodiscard]] Outputs finish(Outputs outputs) const;
  [[nodiscard]] Outputs finish(ExpectedTensor output) const;

 private:
  Release release_;
  std::optional<Exemption> may_reject_;
  Device device_;
};

/// The outputs of an operator that has several.
template <std::same_as<ExpectedTensor>... Each>
Outputs outputs_of(Each... tensors) {
  Outputs outputs;
  (outputs.tensors.push_back(std::move(tensors)), ...);
  return outputs;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
