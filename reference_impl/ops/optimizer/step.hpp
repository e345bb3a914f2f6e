// What the fused optimisers share: lists of tensors that are updated together, and gradient
// scaling.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "reference_impl/ops/normalization/workspace.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The argument `lr`.
struct LearningRate {
  double value;
  bool is_tensor;
};

template <>
struct Reader<LearningRate> {
  static constexpr std::string_view kTypes = "float|Tensor";
  static constexpr bool kIsOptional = false;
  static LearningRate read(const Value& value);
};

/// The value of a tensor that holds one float32, as a count of steps or a scale does.
double single_float(const Tensor& tensor);

struct GradientOptions {
  bool maximize;
  OptionalTensor grad_scale;
  OptionalTensor found_inf;
};

/// One parameter, its gradient and its states, which an update replaces.
struct Optimized {
  std::size_t position;  // in the lists
  Staged parameter;
  Staged gradient;  // unscaled, and of the loss to be minimised
  std::vector<Staged> states;
};

using OptimizerUpdate = std::function<void(Workspace&, Optimized&)>;

/// The parameters, the gradients and each list of states, after the step.
Outputs optimizer_step(Call& call, const Tensors& self, const Tensors& grads,
                       const std::vector<Tensors>& states, const GradientOptions& options,
                       const OptimizerUpdate& update);

/// An update is elementwise, so no other shape has a meaning, whatever the options are.
void require_shapes_of(const Tensors& parameters, const Tensors& list);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
