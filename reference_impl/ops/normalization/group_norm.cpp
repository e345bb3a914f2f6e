// Normalises each sample over groups of its channels.
#include <cstdint>

#include "reference_impl/ops/normalization/standardize.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Standardizer plan_groups(Call& call, const Tensor& input, DType dtype, std::int64_t groups) {
  if (groups > kMaxVolume) decline("there are too many groups");
  may_refuse_empty(call, input.shape, 1);
  const std::int64_t size = input.shape[1] / groups * numel(Sizes(input.shape).subspan(2));
  return {call, input, dtype, Partition::lines(input.shape[0] * groups, size),
          Partition::slices(input.shape, 1)};
}

/// The native operators are told the sizes of their input, and trust them.
void presume_sizes(const Tensor& input, std::int64_t batch, std::int64_t channels,
                   std::int64_t pixels, std::int64_t groups) {
  presume(input.rank() >= 2 && input.shape[0] == batch && input.shape[1] == channels &&
          numel(Sizes(input.shape).subspan(2)) == pixels && groups > 0 && channels % groups == 0);
}

bool fit_channels(const Tensor& input, const OptionalTensor& weight, const OptionalTensor& bias) {
  const Shape channels{input.shape[1]};
  return (!weight || weight->shape == channels) && (!bias || bias->shape == channels);
}

Outputs normalize_groups(Call& call, const Tensor& input, std::int64_t groups,
                         const OptionalTensor& weight, const OptionalTensor& bias, double eps) {
  require(input.rank() >= 2, "the input has no channels");
  require(groups > 0, "the number of groups is not positive");
  require(input.shape[1] % groups == 0, "the number of groups does not divide the channels");
  require(fit_channels(input, weight, bias),
          "the weight or the bias does not have one element for each channel");
  return plan_groups(call, input, statistics_dtype(call, input, {weight, bias}), groups)
      .forward(weight, bias, eps, {input.shape[0], groups});
}

ExpectedTensor group_norm(Call& call, const Tensor& input, std::int64_t num_groups,
                          const OptionalTensor& weight, const OptionalTensor& bias, double eps,
                          bool /*cudnn_enabled*/) {
  return normalize_groups(call, input, num_groups, weight, bias, eps).tensors[0];
}

Outputs native_group_norm(Call& call, const Tensor& input, const OptionalTensor& weight,
                          const OptionalTensor& bias, std::int64_t batch, std::int64_t channels,
                          std::int64_t pixels, std::int64_t groups, double eps) {
  presume_sizes(input, batch, channels, pixels, groups);
  // Earlier releases leave it to group_norm to make the input dense, and check that it did.
  if (call.release() < Release{2, 14, 0} && !is_contiguous(input.shape, input.strides)) {
    call.may_reject(Exemption::DeliberateCheck);
  }
  may_refuse_half_statistics(call, input);
  return normalize_groups(call, input, groups, weight, bias, eps);
}

Outputs native_group_norm_backward(Call& call, const Tensor& grad_out, const Tensor& input,
                                   const Tensor& mean, const Tensor& rstd,
                                   const OptionalTensor& weight, std::int64_t batch,
                                   std::int64_t channels, std::int64_t pixels, std::int64_t groups,
                                   const Flags& output_mask) {
  presume_sizes(input, batch, channels, pixels, groups);
  presume(output_mask.size() == 3 && (weight || (!output_mask[1] && !output_mask[2])));
  // With no pixels, a forward has nothing that could make its statistics infinite.
  const auto is_finite = [](const Element& x) { return x.is_finite(); };
  presume(pixels > 0 || (holds_throughout(mean, is_finite) && holds_throughout(rstd, is_finite)));
  const DType dtype = statistics_dtype(call, input, {mean, rstd, weight});
  may_refuse_half_statistics(call, input);
  return masked_gradients(
      plan_groups(call, input, dtype, groups).backward(grad_out, mean, rstd, weight, {channels}),
      output_mask);
}

}  // namespace

void define_group_norm(Registry& registry) {
  define(registry, "group_norm", "input num_groups weight bias eps cudnn_enabled", group_norm);
  define(registry, "native_group_norm", "input weight bias N C HxW group eps", native_group_norm);
  define(registry, "native_group_norm_backward",
         "grad_out input mean rstd weight N C HxW group output_mask", native_group_norm_backward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
