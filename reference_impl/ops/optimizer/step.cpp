#include "reference_impl/ops/optimizer/step.hpp"

#include <algorithm>

#include "reference_impl/core/arithmetic.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Every tensor is written, so none may meet itself or another.
void presume_disjoint(const std::vector<Tensors>& lists) {
  Tensors earlier;
  for (const Tensors& list : lists) {
    for (const Tensor& tensor : list) {
      const auto meets = [&](const Tensor& other) { return may_share_memory(tensor, other); };
      if (may_overlap(tensor.shape, tensor.strides) || std::ranges::any_of(earlier, meets)) {
        leave_unspecified(Exemption::OverlappingWrite);
      }
      earlier.push_back(tensor);
    }
  }
}

void check_lists(Call& call, const std::vector<Tensors>& lists) {
  const Tensors& parameters = lists.front();
  if (parameters.empty()) call.may_reject(Exemption::DeliberateCheck);
  for (const Tensors& list : lists) {
    require_shapes_of(parameters, list);
    presume(list.size() == parameters.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
      floating_dtype(parameters[i], list[i]);
      // The GPU's kernels ask for dense tensors of one layout.
      if (!is_contiguous(list[i].shape, list[i].strides)) {
        call.may_reject(Exemption::DeliberateCheck);
      }
    }
  }
  presume_disjoint(lists);
}

}  // namespace

void require_shapes_of(const Tensors& parameters, const Tensors& list) {
  for (std::size_t i = 0; list.size() == parameters.size() && i < list.size(); ++i) {
    require(list[i].shape == parameters[i].shape,
            "a gradient or a state has another shape than its parameter");
  }
}

LearningRate Reader<LearningRate>::read(const Value& value) {
  const auto* tensor = value.get_if<Tensor>();
  if (tensor == nullptr) return {Reader<double>::read(value), false};
  presume(tensor->numel() == 1 && is_floating(tensor->dtype));
  return {Operand(*tensor).item().real(), true};
}

double single_float(const Tensor& tensor) {
  presume(tensor.numel() == 1 && tensor.dtype == DType::Float32);
  return Operand(tensor).item().real();
}

Outputs optimizer_step(Call& call, const Tensors& self, const Tensors& grads,
                       const std::vector<Tensors>& states, const GradientOptions& options,
                       const OptimizerUpdate& update) {
  std::vector<Tensors> lists{self, grads};
  lists.insert(lists.end(), states.begin(), states.end());
  check_lists(call, lists);
  // torch.amp.GradScaler passes both, and no step is taken if it has found an infinity.
  const double found_inf = options.found_inf ? single_float(*options.found_inf) : 0;
  const double grad_scale = options.grad_scale ? single_float(*options.grad_scale) : 1;
  presume(found_inf == 0 || found_inf == 1);
  const bool maximize = options.maximize;

  Outputs outputs;
  outputs.tensors.resize(lists.size() * self.size());
  for (std::size_t position = 0; position < self.size(); ++position) {
    const DType dtype = self[position].dtype;
    Workspace work(call, dtype == DType::Float64 ? dtype : DType::Float32);
    std::vector<Staged> stages;
    stages.reserve(lists.size());
    for (const Tensors& list : lists) stages.push_back(work.read(list[position]));
    if (found_inf == 0) {
      const Element divisor = exact(work.dtype(), grad_scale);
      const Staged scaled = stages[1];
      const Staged unscaled = work.map(
          scaled.count, ATENFUZZ_KERNEL(std::int64_t i) {
            return is_one(divisor) ? scaled[i] : scaled[i] / divisor;
          });
      const Staged gradient = work.map(
          scaled.count,
          ATENFUZZ_KERNEL(std::int64_t i) { return maximize ? -unscaled[i] : unscaled[i]; });
      Optimized tensors{position, stages[0], gradient, {stages.begin() + 2, stages.end()}};
      update(work, tensors);
      stages = {tensors.parameter, unscaled};
      stages.insert(stages.end(), tensors.states.begin(), tensors.states.end());
    }
    for (std::size_t list = 0; list < lists.size(); ++list) {
      outputs.tensors[(list * self.size()) + position] =
          work.output(stages[list], self[position].shape, dtype);
    }
  }
  return outputs;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
