// Convolutions, plain and transposed, and their gradients.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "reference_impl/ops/convolution/geometry.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

ExpectedTensor apply_filter(Call& call, const Filter& filter, bool spreads, const Tensor& source,
                            const Tensor& weight, const OptionalTensor& bias, Shape shape) {
  const View input = call.view(source);
  const View weights = call.view(weight);
  const View biases = bias ? call.view(*bias) : View();
  const std::int64_t depth = spreads ? filter.features_in_group : filter.channels_in_group;
  return call.compute(
      allocate(input.dtype, std::move(shape),
               std::max<std::int64_t>(depth, 1) * filter.taps.count()),
      ATENFUZZ_KERNEL(const Index& at) {
        Sum sum(factor_dtype(input.dtype));
        if (biases.rank > 0) sum.include(as_factor(biases[{at[1]}]));
        if (spreads) {
          filter.spread(sum, input, weights, at);
        } else {
          filter.gather(sum, input, weights, at);
        }
        Element result = convert(sum.result(), input.dtype);
        if (!is_complex(input.dtype)) return result;
        if (!result.is_finite()) return unspecified(input.dtype, Exemption::ComplexNonFinite);
        // The sums in Gauss's three real convolutions are larger than the result's. Its error is
        // at least eps times their terms.
        result.error *= 3;
        const bool is_in_range =
            result.error / epsilon(input.dtype) < float_format(input.dtype).largest;
        return is_in_range ? result : unspecified(input.dtype, Exemption::IntermediateOverflow);
      });
}

namespace {

ExpectedTensor convolution(Call& call, const Tensor& input, const Tensor& weight,
                           const OptionalTensor& bias, const Integers& stride,
                           const ConvolutionPadding& padding, const Integers& dilation,
                           bool transposed, const std::optional<Integers>& output_padding,
                           std::int64_t groups, bool /*benchmark*/ = false,
                           bool /*deterministic*/ = false, bool /*cudnn_enabled*/ = false,
                           bool /*allow_tf32*/ = false) {
  const Convolution plan = plan_convolution(
      call, input, weight,
      {stride, padding, dilation, transposed, output_padding.value_or(Integers{0}), groups});
  require(!bias || bias->shape == Shape{plan.output[1]},
          "the bias does not have one element for each output channel");
  return apply_filter(call, plan.filter, transposed, input, alongside(call, weight, input.dtype),
                      bias ? OptionalTensor(alongside(call, *bias, input.dtype)) : std::nullopt,
                      plan.output);
}

/// conv1d to conv_transpose3d, whose input may lack its batch dimension.
template <int Rank, bool Transposed>
ExpectedTensor convolution_of_rank(Call& call, Tensor input, const Tensor& weight,
                                   const OptionalTensor& bias, const Integers& stride,
                                   const ConvolutionPadding& padding, const Integers& dilation,
                                   const std::optional<Integers>& output_padding,
                                   std::int64_t groups) {
  const bool is_batched = input.rank() == Rank + 2;
  // An input without a batch is documented from 1.11.
  if (!is_batched && call.release() < Release{1, 11, 0})
    call.may_reject(Exemption::UndocumentedCall);
  require(is_batched || input.rank() == Rank + 1, "the input has the wrong rank");
  if (!is_batched) {
    input.shape.insert(input.shape.begin(), 1);
    input.strides.insert(input.strides.begin(), 0);
  }
  ExpectedTensor output = convolution(call, input, weight, bias, stride, padding, dilation,
                                      Transposed, output_padding, groups);
  if (!is_batched) output.shape.erase(output.shape.begin());
  return output;
}

/// The indices of one channel, across the batch.
IndexSpace one_channel(const View& view) {
  IndexSpace space = static_cast<const IndexSpace&>(view);
  space.sizes[1] = 1;
  return space;
}

Outputs convolution_backward(Call& call, const Tensor& grad_output, const Tensor& input,
                             const Tensor& weight, const std::optional<Integers>& bias_sizes,
                             const Integers& stride, const Integers& padding,
                             const Integers& dilation, bool transposed,
                             const Integers& output_padding, std::int64_t groups,
                             const Flags& output_mask) {
  const DType dtype = floating_dtype(grad_output, input, weight);
  const Convolution plan = trusting_forward([&] {
    return plan_convolution(call, input, weight,
                            {stride, padding, dilation, transposed, output_padding, groups});
  });
  const Shape bias{plan.output[1]};
  presume(grad_output.shape == plan.output && bias_sizes.value_or(bias) == bias);

  const Filter filter = plan.filter;
  const View gradient = call.view(grad_output);
  const View image = transposed ? gradient : call.view(input);
  const View features = transposed ? call.view(input) : gradient;
  const IndexSpace samples = one_channel(features);
  const IndexSpace outputs = one_channel(gradient);
  ExpectedTensor grad_weight = call.compute(
      allocate(dtype, weight.shape, samples.count()), ATENFUZZ_KERNEL(const Index& at) {
        Sum sum(factor_dtype(dtype));
        filter.correlate(sum, image, features, samples, at);
        return convert(sum.result(), dtype);
      });
  ExpectedTensor grad_bias = call.compute(
      allocate(dtype, bias, outputs.count()), ATENFUZZ_KERNEL(const Index& channel) {
        Sum sum(factor_dtype(dtype));
        for (Index at : EachIndex(outputs)) {
          at[1] = channel[0];
          sum.include(as_factor(gradient[at]));
        }
        return convert(sum.result(), dtype);
      });
  return masked_gradients(
      outputs_of(apply_filter(call, filter, !transposed, grad_output, weight, {}, input.shape),
                 std::move(grad_weight), std::move(grad_bias)),
      output_mask);
}

}  // namespace

void define_convolution(Registry& registry) {
  constexpr std::string_view kGeneral =
      "input weight bias stride padding dilation transposed output_padding groups benchmark "
      "deterministic cudnn_enabled allow_tf32";
  define(registry, "convolution", kGeneral, convolution);
  define(registry, "_convolution", kGeneral, convolution);
  define(registry, "_convolution_mode", kGeneral, convolution);
  constexpr std::string_view kOfRank =
      "input weight bias stride padding dilation output_padding groups";
  define(registry, "conv1d", kOfRank, convolution_of_rank<1, false>);
  define(registry, "conv2d", kOfRank, convolution_of_rank<2, false>);
  define(registry, "conv3d", kOfRank, convolution_of_rank<3, false>);
  define(registry, "conv_transpose1d", kOfRank, convolution_of_rank<1, true>);
  define(registry, "conv_transpose2d", kOfRank, convolution_of_rank<2, true>);
  define(registry, "conv_transpose3d", kOfRank, convolution_of_rank<3, true>);
  define(registry, "convolution_backward",
         "grad_output input weight bias_sizes stride padding dilation transposed output_padding "
         "groups output_mask",
         convolution_backward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
