// The plan that all pooling shares: which region of the input each output element comes from.
#pragma once

#include <array>
#include <cstdint>

#include "reference_impl/ops/convolution/window.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// Evenly spaced pixels of one plane. As a space, it has the rank of the whole tensor.
struct Region : IndexSpace {
  Index corner;
  Index spacing;
  std::int64_t padded_count;  // with the padding that the window covers

  ATENFUZZ_HOST_DEVICE Index pixel(Index tap) const {
    for (int dim = 0; dim < rank; ++dim) tap[dim] = corner[dim] + (tap[dim] * spacing[dim]);
    return tap;
  }

  ATENFUZZ_HOST_DEVICE bool contains(const Index& pixel) const {
    for (int dim = 0; dim < rank; ++dim) {
      const std::int64_t offset = pixel[dim] - corner[dim];
      if (offset < 0 || offset >= sizes[dim] * spacing[dim] || offset % spacing[dim] != 0) {
        return false;
      }
    }
    return true;
  }
};

/// One plane of a tensor: its last dimensions, which the indices of max pooling count through.
struct Plane : IndexSpace {
  int first;

  Plane(Sizes shape, int rank)
      : IndexSpace(shape.last(rank)), first(static_cast<int>(shape.size()) - rank) {}

  ATENFUZZ_HOST_DEVICE std::int64_t offset_of(const Index& at) const {
    return position({at[first], at[first + 1], at[first + 2]});
  }

  /// The index at an offset in the plane that `at` lies in.
  ATENFUZZ_HOST_DEVICE Index moved(Index at, std::int64_t offset) const {
    const Index within = index(offset);
    for (int axis = 0; axis < rank; ++axis) at[first + axis] = within[axis];
    return at;
  }
};

class Pool {
 public:
  /// With no stride, the windows lie side by side.
  static Pool sliding(Call& call, const Tensor& self, int rank, Sizes kernel, Sizes stride,
                      Sizes padding, Sizes dilation, bool ceil_mode);
  static Pool adaptive(Call& call, const Tensor& self, int rank, Sizes output_size);
  /// The adaptive pool that a gradient came from.
  static Pool adaptive_of(Call& call, const Tensor& self, int rank, const Tensor& grad_output);

  [[nodiscard]] Shape output_shape(const Tensor& self) const {
    return window_.extend({self.shape.begin(), self.shape.begin() + window_.first},
                          &Slide::positions);
  }

  [[nodiscard]] int rank() const { return window_.rank; }

  /// No region has more pixels.
  [[nodiscard]] std::int64_t largest_region() const;

  ATENFUZZ_OUT_OF_LINE Region region(const Index& at) const {
    Region region{{}, at, {1, 1, 1, 1, 1}, 1};
    region.rank = window_.first + window_.rank;
    region.sizes = region.spacing;
    for (int axis = 0; axis < window_.rank; ++axis) {
      const int dim = window_.first + axis;
      const Slide& slide = window_.slides[axis];
      const Run run = is_adaptive_ ? share(slide, at[dim]) : covered(slide, at[dim]);
      region.corner[dim] = run.first;
      region.sizes[dim] = run.count;
      region.spacing[dim] = slide.dilation;
      region.padded_count *= run.padded_count;
    }
    return region;
  }

 private:
  /// A region along one dimension.
  struct Run {
    std::int64_t first;
    std::int64_t count;
    std::int64_t padded_count;
  };

  Pool(const Window& window, bool is_adaptive) : window_(window), is_adaptive_(is_adaptive) {}

  /// The pixels that an equal share of the image touches.
  ATENFUZZ_HOST_DEVICE static Run share(const Slide& slide, std::int64_t position) {
    const std::int64_t first = position * slide.size / slide.positions;
    const std::int64_t end =
        (((position + 1) * slide.size) + slide.positions - 1) / slide.positions;
    return {first, end - first, end - first};
  }

  /// The pixels under a window. In ceil mode it may overhang the padding too.
  ATENFUZZ_HOST_DEVICE static Run covered(const Slide& slide, std::int64_t position) {
    const auto taps_before = [&](std::int64_t pixel) {
      const std::int64_t distance = std::max<std::int64_t>(pixel - slide.pixel(position, 0), 0);
      return std::min((distance + slide.dilation - 1) / slide.dilation, slide.kernel);
    };
    return {slide.pixel(position, taps_before(0)), taps_before(slide.size) - taps_before(0),
            taps_before(slide.size + slide.padding)};
  }

  Window window_;
  bool is_adaptive_;
};

/// Checks that a tensor has channels and `rank` spatial dimensions, and perhaps a batch.
void check_image(Call& call, const Tensor& self, int rank);

/// The sizes of a plane that an `output_size` argument gives.
Shape plane_sizes(Call& call, Sizes output_size, int rank);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
