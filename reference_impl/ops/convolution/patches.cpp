// im2col and col2im, which torch.nn calls unfold and fold: each position of a window is a column.
#include <cstdint>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/convolution/window.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The window over `[batch, channel, height, width]`. Only Python lets one number stand for two.
Window patch_window(Call& call, Sizes image, Sizes kernel, Sizes dilation, Sizes padding,
                    Sizes stride) {
  const Window window(image, 2, kernel, stride, padding, dilation);
  require(window.slides[0].positions > 0 && window.slides[1].positions > 0,
          "the kernel is larger than the padded image");
  admit(window.extend({}, &Slide::positions));
  for (const Sizes option : {kernel, dilation, padding, stride}) {
    if (option.size() == 1) call.may_reject(Exemption::DeliberateCheck);
  }
  may_refuse_empty(call, image, 1);
  return window;
}

/// The view with a batch dimension, if it lacks one.
View batched(const View& view, int rank) { return view.rank < rank ? view.unsqueeze(0) : view; }

ExpectedTensor like_batch_of(ExpectedTensor output, bool is_batched) {
  if (!is_batched) output.shape.erase(output.shape.begin());
  return output;
}

ExpectedTensor im2col(Call& call, const Tensor& self, const Integers& kernel_size,
                      const Integers& dilation, const Integers& padding, const Integers& stride) {
  require(self.rank() == 3 || self.rank() == 4, "the input has the wrong rank");
  const View image = batched(call.view(self), 4);
  const Window window =
      patch_window(call, Sizes(image.sizes).first(4), kernel_size, dilation, padding, stride);
  const IndexSpace taps = window.space(&Slide::kernel);
  const IndexSpace positions = window.space(&Slide::positions);
  const Shape shape{image.sizes[0], image.sizes[1] * taps.count(), positions.count()};
  ExpectedTensor columns = call.compute(
      allocate(self.dtype, shape), ATENFUZZ_KERNEL(const Index& at) {
        const Index position = positions.index(at[2]);
        Index pixel{at[0], at[1] / taps.count(), position[0], position[1]};
        const bool is_inside = window.to_pixel(pixel, taps.index(at[1] % taps.count()));
        return is_inside ? image[pixel] : whole(image.dtype, 0);
      });
  return like_batch_of(std::move(columns), self.rank() == 4);
}

ExpectedTensor col2im(Call& call, const Tensor& self, const Integers& output_size,
                      const Integers& kernel_size, const Integers& dilation,
                      const Integers& padding, const Integers& stride) {
  require(self.rank() == 2 || self.rank() == 3, "the input has the wrong rank");
  const View columns = batched(call.view(self), 3);
  Shape shape{columns.sizes[0], columns.sizes[1], option_for(0, output_size, 2),
              option_for(1, output_size, 2)};
  require(shape[2] >= 0 && shape[3] >= 0, "an output size is negative");
  if (output_size.size() == 1) call.may_reject(Exemption::DeliberateCheck);
  const Window window = patch_window(call, shape, kernel_size, dilation, padding, stride);
  const IndexSpace taps = window.space(&Slide::kernel);
  const IndexSpace positions = window.space(&Slide::positions);
  require(columns.sizes[1] % taps.count() == 0, "a column does not hold whole patches");
  require(columns.sizes[2] == positions.count(), "there is not one column for each position");
  shape[1] /= taps.count();
  ExpectedTensor image = call.compute(
      allocate(self.dtype, shape, taps.count()), ATENFUZZ_KERNEL(const Index& pixel) {
        Sum sum(columns.dtype, Rounding::AtEachStep);
        for (const Index& tap : EachIndex(taps)) {
          Index at = pixel;
          if (!window.to_position(at, tap)) continue;
          const std::int64_t row = (at[1] * taps.count()) + taps.position(tap);
          sum.include(columns[{at[0], row, positions.position({at[2], at[3]})}]);
        }
        return sum.result();
      });
  return like_batch_of(std::move(image), self.rank() == 3);
}

}  // namespace

void define_patches(Registry& registry) {
  define(registry, "im2col", "self kernel_size dilation padding stride", im2col);
  define(registry, "col2im", "self output_size kernel_size dilation padding stride", col2im);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
