#include "reference_impl/ops/convolution/geometry.hpp"

#include <algorithm>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Window plain_window(const Tensor& input, Sizes kernel, const ConvolutionOptions& options) {
  const auto* name = std::get_if<std::string>(&options.padding);
  require(name == nullptr || *name == "valid" || *name == "same", "padding has an unknown name");
  Window window(input.shape, input.rank() - 2, kernel, options.stride,
                name != nullptr ? Integers{0} : std::get<Integers>(options.padding),
                options.dilation);
  for (Slide& slide : window.each_slide()) {
    if (name != nullptr && *name == "same") {
      require(slide.stride == 1, "padding='same' is given a stride");
      // What cannot be shared equally goes after the image.
      slide.padding = (slide.span() - 1) / 2;
      slide.positions = slide.size;
    }
    require(slide.positions > 0, "the kernel is larger than the padded input");
  }
  return window;
}

/// The window of the plain convolution that would give the input's shape.
Window transposed_window(Call& call, const Tensor& input, Sizes kernel,
                         const ConvolutionOptions& options) {
  presume(std::holds_alternative<Integers>(options.padding));
  Window window(input.shape, input.rank() - 2, kernel, options.stride,
                std::get<Integers>(options.padding), options.dilation);
  for (int axis = 0; Slide& slide : window.each_slide()) {
    const std::int64_t extra = option_for(axis++, options.output_padding, window.rank);
    require(extra >= 0, "an output padding is negative");
    if (extra >= std::max(slide.stride, slide.dilation)) {
      call.may_reject(Exemption::DeliberateCheck);
    }
    slide.positions = slide.size;
    slide.size = slide.pixel(slide.positions - 1, slide.kernel - 1) + 1 - slide.padding + extra;
    require(slide.size >= 0, "the padding is larger than the output");
    if (slide.size == 0) call.may_reject(Exemption::DeliberateCheck);
  }
  return window;
}

}  // namespace

Convolution plan_convolution(Call& call, const Tensor& input, const Tensor& weight,
                             const ConvolutionOptions& options) {
  require(weight.rank() > 2 && input.rank() == weight.rank(),
          "the input or the weight has the wrong rank");
  presume(weight.rank() <= 2 + kMaxSpatialRank);
  const std::int64_t groups = options.groups;
  require(groups > 0, "groups is not positive");
  require(weight.shape[0] % groups == 0, "groups does not divide the weight's first dimension");
  if (groups > kMaxVolume) decline("there are too many groups");
  const std::int64_t features = weight.shape[0];
  const std::int64_t channels = weight.shape[1] * groups;
  require(input.shape[1] == (options.transposed ? features : channels),
          "the input's channels do not fit the weight");
  if (input.dtype == DType::Bool) call.may_reject(Exemption::UndefinedForDType);
  // There are checks for a weight that gives no channels, and for an image with no pixels.
  if (features == 0 || (options.transposed && channels == 0) ||
      numel(Sizes(input.shape).subspan(2)) == 0) {
    call.may_reject(Exemption::DeliberateCheck);
  }
  const Integers& extra = options.output_padding;
  if (!options.transposed && extra != Integers{0} && extra != Integers(input.rank() - 2, 0)) {
    call.may_reject(Exemption::UnusedArgument);
  }

  const Sizes kernel = Sizes(weight.shape).subspan(2);
  const Window window = options.transposed ? transposed_window(call, input, kernel, options)
                                           : plain_window(input, kernel, options);
  return {{window, window.space(&Slide::kernel), weight.shape[1], features / groups},
          options.transposed ? window.extend({input.shape[0], channels}, &Slide::size)
                             : window.extend({input.shape[0], features}, &Slide::positions)};
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
