// The gradients of batch normalisation.
#include <cstdint>

#include "reference_impl/ops/normalization/standardize.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Outside training the statistics are constants, so the layer is affine.
Outputs gradients_in_evaluation(Standardizer& batch, const Tensor& grad_out, const Tensor& input,
                                const OptionalTensor& weight, const Tensor& running_mean,
                                const Tensor& running_var, double eps) {
  Workspace& work = batch.work();
  const Partition channels = Partition::slices(input.shape, 1);
  const Staged grad = work.read(grad_out);
  const Staged x = work.read(input);
  const Staged w = work.read(weight, running_mean.shape, 1);
  const Staged mean = work.read(running_mean);
  const Staged rstd = batch.reciprocal_deviation(work.read(running_var), eps);
  const Staged grad_input = work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t channel = channels.of(i);
        return either(grad[i] * rstd[channel] * w[channel], grad[i] * (rstd[channel] * w[channel]));
      });
  const Staged terms = work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) { return grad[i] * (x[i] - mean[channels.of(i)]); });
  const Staged grad_weight = work.product(work.sum(terms, channels), rstd);
  return outputs_of(work.output(grad_input, input.shape),
                    work.output(grad_weight, running_mean.shape, running_mean.dtype),
                    work.output(work.sum(grad, channels), running_mean.shape, running_mean.dtype));
}

Outputs native_batch_norm_backward(Call& call, const Tensor& grad_out, const Tensor& input,
                                   const OptionalTensor& weight, const OptionalTensor& running_mean,
                                   const OptionalTensor& running_var,
                                   const OptionalTensor& save_mean,
                                   const OptionalTensor& save_invstd, bool train, double eps,
                                   const Flags& output_mask) {
  const OptionalTensor& mean = train ? save_mean : running_mean;
  const OptionalTensor& spread = train ? save_invstd : running_var;
  presume(input.rank() >= 2 && grad_out.shape == input.shape && mean && spread);
  const Shape each_channel{input.shape[1]};
  for (const OptionalTensor* tensor : {&weight, &running_mean, &running_var, &mean, &spread}) {
    presume(!*tensor || (*tensor)->shape == each_channel);
  }
  for (const OptionalTensor* saved : {&save_mean, &save_invstd}) {
    if (*saved && (*saved)->rank() != 1) call.may_reject(Exemption::UnusedArgument);
  }
  // A parameter that is not there has no gradient to ask for.
  presume(output_mask.size() == 3);
  if (!weight && (output_mask[1] || output_mask[2])) call.may_reject(Exemption::UndocumentedCall);
  floating_dtype(input, grad_out);
  const DType dtype =
      statistics_dtype(call, input, {weight, running_mean, running_var, save_mean, save_invstd});
  may_refuse_half_statistics(call, input);
  // The forward operator refuses to train on nothing.
  if (input.numel() == 0 && train) call.may_reject(Exemption::DeliberateCheck);
  const Partition channels = Partition::slices(input.shape, 1);
  Standardizer batch(call, input, dtype, channels, channels);
  return masked_gradients(
      train ? batch.backward(grad_out, *mean, *spread, weight, each_channel)
            : gradients_in_evaluation(batch, grad_out, input, weight, *mean, *spread, eps),
      output_mask);
}

}  // namespace

void define_batch_norm_gradient(Registry& registry) {
  define(registry, "native_batch_norm_backward",
         "grad_out input weight running_mean running_var save_mean save_invstd train eps "
         "output_mask",
         native_batch_norm_backward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
