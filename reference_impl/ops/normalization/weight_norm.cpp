// Weight normalisation: a weight is a magnitude g times the direction of v.
#include <cstdint>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/normalization/inexact.hpp"
#include "reference_impl/ops/normalization/workspace.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The parts of v that each have a norm, and the shape of the norms.
struct WeightParts {
  Partition parts;
  Shape shape;
};

/// torch.nn.utils.weight_norm passes -1 for one norm of the whole tensor.
WeightParts divide_weight(const Tensor& v, std::int64_t dim) {
  if (dim == -1) return {Partition::lines(1, v.numel()), {}};
  presume(v.rank() > 0);
  const int kept = wrap_dim(dim, v.rank());
  Shape shape(v.rank(), 1);
  shape[kept] = v.shape[kept];
  return {Partition::slices(v.shape, kept), shape};
}

/// The fused kernels keep the first dimension or the last.
WeightParts divide_at_either_end(const Tensor& v, std::int64_t dim) {
  presume(v.rank() > 0 && (dim == 0 || dim == v.rank() - 1));
  return divide_weight(v, dim);
}

Staged norms_of_parts(Workspace& work, const Staged& v, const Partition& parts, double order) {
  const Staged powers = work.map(
      v.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return order == 2 ? v[i] * v[i] : inexact::power(inexact::abs(v[i]), order);
      });
  const Staged totals = work.sum(powers, parts);
  return work.map(
      totals.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return order == 2 ? inexact::sqrt(totals[i]) : inexact::power(totals[i], 1 / order);
      });
}

ExpectedTensor norm_except_dim(Call& call, const Tensor& v, std::int64_t pow, std::int64_t dim) {
  const WeightParts plan = divide_weight(v, dim);
  presume(pow > 0);
  Workspace work(call, floating_dtype(v));
  return work.output(norms_of_parts(work, work.read(v), plan.parts, static_cast<double>(pow)),
                     plan.shape);
}

/// The weight, and the norms.
Outputs normalize_weight(Call& call, const Tensor& v, const Tensor& g, const WeightParts& plan) {
  presume(g.shape == plan.shape);
  Workspace work(call, floating_dtype(v, g));
  const Partition parts = plan.parts;
  const Staged x = work.read(v);
  const Staged magnitudes = work.read(g);
  const Staged norms = norms_of_parts(work, x, parts, 2);
  const Staged weight = work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const Element& magnitude = magnitudes[parts.of(i)];
        const Element& norm = norms[parts.of(i)];
        return either(x[i] * (magnitude / norm), x[i] * magnitude / norm);
      });
  // Devices differ in the dtype of the norms of a half-precision weight.
  return outputs_of(work.output(weight, v.shape), item_size(v.dtype) == 2
                                                      ? auxiliary_output(DType::Float32)
                                                      : work.output(norms, plan.shape));
}

ExpectedTensor weight_norm(Call& call, const Tensor& v, const Tensor& g, std::int64_t dim) {
  return normalize_weight(call, v, g, divide_weight(v, dim)).tensors[0];
}

Outputs weight_norm_interface(Call& call, const Tensor& v, const Tensor& g, std::int64_t dim) {
  return normalize_weight(call, v, g, divide_at_either_end(v, dim));
}

Outputs weight_norm_backward(Call& call, const Tensor& grad_w, const Tensor& saved_v,
                             const Tensor& saved_g, const Tensor& saved_norms, std::int64_t dim) {
  const WeightParts plan = divide_at_either_end(saved_v, dim);
  Workspace work(call, floating_dtype(grad_w, saved_v, saved_g));
  presume(grad_w.shape == saved_v.shape && saved_g.shape == plan.shape &&
          saved_norms.shape == plan.shape &&
          saved_norms.dtype == (item_size(work.dtype()) == 2 ? DType::Float32 : work.dtype()));
  for (const Tensor* tensor : {&grad_w, &saved_v, &saved_g, &saved_norms}) {
    if (!is_contiguous(tensor->shape, tensor->strides)) call.may_reject(Exemption::DeliberateCheck);
  }
  const Partition parts = plan.parts;
  const Staged grad = work.read(grad_w);
  const Staged v = work.read(saved_v);
  const Staged g = work.read(saved_g);
  const Staged norms = work.read(saved_norms);
  const Staged along = work.sum(work.product(grad, v), parts);
  const Staged grad_g =
      work.map(g.count, ATENFUZZ_KERNEL(std::int64_t i) { return along[i] / norms[i]; });
  const Staged grad_v = work.map(
      v.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t part = parts.of(i);
        const Element gain = g[part] / norms[part];
        const Element share = along[part] / (norms[part] * norms[part]);
        return either(gain * (grad[i] - (v[i] * share)), (gain * grad[i]) - (gain * share * v[i]));
      });
  return outputs_of(work.output(grad_v, saved_v.shape), work.output(grad_g, plan.shape));
}

}  // namespace

void define_weight_norm(Registry& registry) {
  define(registry, "norm_except_dim", "v pow dim", norm_except_dim);
  define(registry, "_weight_norm", "v g dim", weight_norm);
  define(registry, "_weight_norm_interface", "v g dim", weight_norm_interface);
  define(registry, "_weight_norm_interface_backward", "grad_w saved_v saved_g saved_norms dim",
         weight_norm_backward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
