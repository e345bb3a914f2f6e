#include "reference_impl/ops/pooling/pool.hpp"

#include <algorithm>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

void check_image(Call& call, const Tensor& self, int rank) {
  require(self.rank() == rank + 1 || self.rank() == rank + 2, "the input has the wrong rank");
  may_refuse_empty(call, self.shape, self.rank() - rank - 1);
  // The 1-D layers needed a batch until 1.10.
  if (self.rank() == 2 && call.release() < Release{1, 10, 0}) {
    call.may_reject(Exemption::DeliberateCheck);
  }
}

Shape plane_sizes(Call& call, Sizes output_size, int rank) {
  Shape sizes;
  for (int axis = 0; axis < rank; ++axis) {
    sizes.push_back(option_for(axis, output_size, rank));
    require(sizes.back() >= 0, "an output size is negative");
  }
  // Only Python lets one number stand for all.
  if (sizes.size() != output_size.size()) call.may_reject(Exemption::DeliberateCheck);
  admit(sizes);
  return sizes;
}

Pool Pool::sliding(Call& call, const Tensor& self, int rank, Sizes kernel, Sizes stride,
                   Sizes padding, Sizes dilation, bool ceil_mode) {
  check_image(call, self, rank);
  Window window(self.shape, rank, kernel, stride.empty() ? kernel : stride, padding, dilation);
  for (Slide& slide : window.each_slide()) {
    require(slide.padding <= slide.kernel / 2, "a padding is more than half of the kernel");
    if (ceil_mode) {
      // One more window may overhang the end, unless it would begin past the image.
      const std::int64_t room = slide.room() + slide.stride - 1;
      slide.positions = room < 0 ? 0 : (room / slide.stride) + 1;
      if (slide.pixel(slide.positions - 1, 0) >= slide.size) --slide.positions;
    }
    require(slide.positions > 0, "the kernel is larger than the padded input");
  }
  admit(window.extend({}, &Slide::positions));
  return {window, false};
}

Pool Pool::adaptive(Call& call, const Tensor& self, int rank, Sizes output_size) {
  check_image(call, self, rank);
  const Shape positions = plane_sizes(call, output_size, rank);
  Window window(self.shape, rank, Shape{1}, Shape{1}, Shape{0}, Shape{1});
  for (int axis = 0; axis < rank; ++axis) {
    Slide& slide = window.slides.at(axis);
    slide.positions = positions[axis];
    slide.kernel = (slide.size / std::max<std::int64_t>(slide.positions, 1)) + 2;
  }
  return {window, true};
}

Pool Pool::adaptive_of(Call& call, const Tensor& self, int rank, const Tensor& grad_output) {
  presume(grad_output.rank() == self.rank() &&
          (self.rank() == rank + 1 || self.rank() == rank + 2));
  may_refuse_empty(call, grad_output.shape, self.rank() - rank - 1);
  return adaptive(call, self, rank, Sizes(grad_output.shape).last(rank));
}

std::int64_t Pool::largest_region() const {
  std::int64_t count = 1;
  for (const Slide& slide : window_.slides) count *= std::min(slide.kernel, slide.size);
  return count;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
