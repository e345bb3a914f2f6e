// Normalises over the last dimensions: layer_norm and rms_norm.
#include <algorithm>
#include <cfloat>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/normalization/standardize.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

struct LayerPlan {
  Partition samples;
  Partition features;
  Shape statistics;
};

LayerPlan plan_layer(const Tensor& input, const Integers& normalized_shape,
                     const OptionalTensor& weight, const OptionalTensor& bias) {
  const std::size_t rank = normalized_shape.size();
  require(rank > 0, "normalized_shape is empty");
  require(rank <= input.shape.size() &&
              std::ranges::equal(Sizes(input.shape).last(rank), normalized_shape),
          "the input's shape does not end in normalized_shape");
  require(
      (!weight || weight->shape == normalized_shape) && (!bias || bias->shape == normalized_shape),
      "the weight or the bias does not have normalized_shape");
  Shape statistics = input.shape;
  std::ranges::fill(std::span(statistics).last(rank), 1);
  return {Partition::lines(numel(statistics), numel(normalized_shape)),
          Partition::slices(numel(statistics), numel(normalized_shape)), statistics};
}

Outputs normalize_layer(Call& call, const Tensor& input, const Integers& normalized_shape,
                        const OptionalTensor& weight, const OptionalTensor& bias, double eps) {
  const LayerPlan plan = plan_layer(input, normalized_shape, weight, bias);
  const DType dtype = statistics_dtype(call, input, {weight, bias});
  return Standardizer(call, input, dtype, plan.samples, plan.features)
      .forward(weight, bias, eps, plan.statistics);
}

Outputs native_layer_norm(Call& call, const Tensor& input, const Integers& normalized_shape,
                          const OptionalTensor& weight, const OptionalTensor& bias, double eps) {
  may_refuse_half_statistics(call, input);
  Outputs outputs = normalize_layer(call, input, normalized_shape, weight, bias, eps);
  // The shape of the statistics was not settled before 1.11.
  if (call.release() < Release{1, 11, 0}) {
    outputs.tensors[1] = outputs.tensors[2] = auxiliary_output(outputs.tensors[1].dtype);
  }
  return outputs;
}

ExpectedTensor layer_norm(Call& call, const Tensor& input, const Integers& normalized_shape,
                          const OptionalTensor& weight, const OptionalTensor& bias, double eps,
                          bool /*cudnn_enable*/) {
  return normalize_layer(call, input, normalized_shape, weight, bias, eps).tensors[0];
}

Outputs native_layer_norm_backward(Call& call, const Tensor& grad_out, const Tensor& input,
                                   const Integers& normalized_shape, const Tensor& mean,
                                   const Tensor& rstd, const OptionalTensor& weight,
                                   const OptionalTensor& bias, const Flags& output_mask) {
  const LayerPlan plan = plan_layer(input, normalized_shape, weight, bias);
  // A parameter that is not there has no gradient to ask for.
  presume(output_mask.size() == 3 && (weight || !output_mask[1]) && (bias || !output_mask[2]));
  const DType dtype = statistics_dtype(call, input, {mean, rstd, weight, bias});
  presume(weight || dtype == input.dtype);
  may_refuse_half_statistics(call, input);
  Standardizer layer(call, input, dtype, plan.samples, plan.features);
  return masked_gradients(layer.backward(grad_out, mean, rstd, weight, normalized_shape),
                          output_mask);
}

ExpectedTensor rms_norm(Call& call, const Tensor& input, const Integers& normalized_shape,
                        const OptionalTensor& weight, std::optional<double> eps) {
  const LayerPlan plan = plan_layer(input, normalized_shape, weight, std::nullopt);
  const Partition samples = plan.samples;
  const Partition features = plan.features;
  Workspace work(call, floating_dtype(input, weight));
  presume(eps.value_or(0) >= 0);
  // By default it is the epsilon of the input's dtype, or in later releases at most a float's.
  const double own = epsilon(input.dtype);
  const DType dtype = input.dtype;
  const DType held = accumulator_dtype(dtype);
  const Element floor = either(real_in(held, eps.value_or(std::min<double>(own, FLT_EPSILON))),
                               real_in(held, eps.value_or(own)));
  const Staged x = work.read(input);
  const Staged w = work.read(weight, normalized_shape, 1);
  const Staged zeros = work.read(std::nullopt, Shape{samples.count()}, 0);
  const Staged mean_square = mean_squares(work, x, zeros, samples);
  const Staged y = work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return x[i] * reciprocal_root(mean_square[samples.of(i)], floor, dtype) * w[features.of(i)];
      });
  return work.output(y, input.shape);
}

}  // namespace

void define_layer_norm(Registry& registry) {
  define(registry, "layer_norm", "input normalized_shape weight bias eps cudnn_enable", layer_norm);
  define(registry, "native_layer_norm", "input normalized_shape weight bias eps",
         native_layer_norm);
  define(registry, "native_layer_norm_backward",
         "grad_out input normalized_shape mean rstd weight bias output_mask",
         native_layer_norm_backward);
  define(registry, "rms_norm", "input normalized_shape weight eps", rms_norm);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
