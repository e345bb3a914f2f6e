#include "reference_impl/ops/convolution/window.hpp"

#include <algorithm>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

std::int64_t option_for(int axis, Sizes option, int rank) {
  require(option.size() == 1 || std::ssize(option) == rank,
          "a list does not have one number for each spatial dimension");
  const std::int64_t value = option[option.size() == 1 ? 0 : axis];
  if (value > kMaxVolume) decline("a window is too large");
  return value;
}

Window::Window(Sizes shape, int rank, Sizes kernel, Sizes stride, Sizes padding, Sizes dilation)
    : first(static_cast<int>(shape.size()) - rank), rank(rank) {
  for (int axis = 0; axis < rank; ++axis) {
    Slide& slide = slides.at(axis);
    slide = {shape[first + axis], option_for(axis, kernel, rank), option_for(axis, stride, rank),
             option_for(axis, padding, rank), option_for(axis, dilation, rank)};
    require(slide.kernel > 0, "a kernel size is not positive");
    require(slide.stride > 0, "a stride is not positive");
    require(slide.dilation > 0, "a dilation is not positive");
    require(slide.padding >= 0, "a padding is negative");
    if (slide.span() > kMaxVolume) decline("a window is too large");
    slide.positions = slide.room() < 0 ? 0 : (slide.room() / slide.stride) + 1;
  }
  admit(extend({}, &Slide::kernel));
}

Shape Window::extend(Shape shape, std::int64_t Slide::* member) const {
  for (int axis = 0; axis < rank; ++axis) shape.push_back(slides.at(axis).*member);
  return shape;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
