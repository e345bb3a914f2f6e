// The kernels that a convolution falls back on, and the one whose input has time first.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/ops/convolution/geometry.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// `convolution` checks the arguments before it chooses one of these, and gives each a batch.
ExpectedTensor fallback_convolution(Call& call, int rank, const Tensor& self, const Tensor& weight,
                                    Sizes kernel_size, const OptionalTensor& bias,
                                    const ConvolutionOptions& options) {
  presume(self.rank() == rank + 2 && weight.rank() == rank + 2 &&
          std::ranges::equal(Sizes(weight.shape).last(rank), kernel_size));
  for (const Integers& option : {options.stride, std::get<Integers>(options.padding),
                                 options.dilation, options.output_padding}) {
    presume(std::ssize(option) == rank);
  }
  const Convolution plan =
      trusting_forward([&] { return plan_convolution(call, self, weight, options); });
  presume(!bias || bias->shape == Shape{plan.output[1]});
  if (bias && bias->dtype != self.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  may_refuse_empty(call, self.shape, options.transposed ? 0 : 1);
  return apply_filter(call, plan.filter, options.transposed, self,
                      alongside(call, weight, self.dtype), bias, plan.output);
}

/// Only the transposed forms have an `output_padding`.
template <int Rank>
ExpectedTensor slow_convolution(Call& call, const Tensor& self, const Tensor& weight,
                                const Integers& kernel_size, const OptionalTensor& bias,
                                const Integers& stride, const Integers& padding,
                                const std::optional<Integers>& output_padding,
                                const std::optional<Integers>& dilation) {
  return fallback_convolution(
      call, Rank, self, weight, kernel_size, bias,
      {stride, padding, dilation.value_or(Integers(Rank, 1)), output_padding.has_value(),
       output_padding.value_or(Integers(Rank, 0)), 1});
}

/// The input is `[time, batch, channel]`, and the weight is `[tap, channel, feature]`.
ExpectedTensor conv_tbc(Call& call, const Tensor& self, const Tensor& weight, const Tensor& bias,
                        std::int64_t pad) {
  require(self.rank() == 3 && weight.rank() == 3 && bias.rank() == 1,
          "the input, the weight or the bias has the wrong rank");
  require(self.shape[2] == weight.shape[1], "the input's channels do not fit the weight");
  require(bias.shape[0] == weight.shape[2],
          "the bias does not have one element for each output channel");
  const DType dtype = floating_dtype(self, weight, bias);
  if (pad > kMaxVolume) decline("a window is too large");
  presume(pad >= 0 && weight.shape[0] > 0 && weight.shape[0] <= self.shape[0] + (2 * pad));
  const View input = call.view(self);
  const View weights = call.view(weight);
  const View biases = call.view(bias);
  const Shape shape{self.shape[0] + (2 * pad) - weight.shape[0] + 1, self.shape[1],
                    weight.shape[2]};
  return call.compute(
      allocate(dtype, shape, weight.shape[0] * std::max<std::int64_t>(weight.shape[1], 1)),
      ATENFUZZ_KERNEL(const Index& at) {
        Sum sum(dtype);
        sum.include(biases[{at[2]}]);
        for (std::int64_t tap = 0; tap < weights.sizes[0]; ++tap) {
          const std::int64_t time = at[0] + tap - pad;
          const bool is_inside = 0 <= time && time < input.sizes[0];
          for (std::int64_t channel = 0; channel < weights.sizes[1]; ++channel) {
            const Element factor = weights[{tap, channel, at[2]}];
            sum.include(is_inside ? factor * input[{time, at[1], channel}]
                                  : Filter::times_padding(factor));
          }
        }
        return sum.result();
      });
}

}  // namespace

void define_slow_convolution(Registry& registry) {
  constexpr std::string_view kSlow =
      "self weight kernel_size bias stride padding output_padding dilation";
  define(registry, "thnn_conv2d", kSlow, slow_convolution<2>, Writes::Contiguous);
  define(registry, "_slow_conv2d_forward", kSlow, slow_convolution<2>, Writes::Contiguous);
  define(registry, "slow_conv3d", kSlow, slow_convolution<3>, Writes::Contiguous);
  define(registry, "slow_conv_dilated2d", kSlow, slow_convolution<2>);
  define(registry, "slow_conv_dilated3d", kSlow, slow_convolution<3>);
  define(registry, "slow_conv_transpose2d", kSlow, slow_convolution<2>);
  define(registry, "slow_conv_transpose3d", kSlow, slow_convolution<3>);
  define(registry, "conv_tbc", "self weight bias pad", conv_tbc);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
