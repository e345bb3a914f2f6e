// A window that slides over an image, as in convolution, pooling, unfold and fold.
#pragma once

#include <array>
#include <cstdint>

#include "reference_impl/core/each_index.hpp"
#include "reference_impl/ops/layer.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

inline constexpr int kMaxSpatialRank = 3;

/// How the window slides along one dimension. It stops at `positions`, and has `kernel` taps.
struct Slide {
  std::int64_t size = 1;  // of the image
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
  std::int64_t positions = 1;

  /// From the first tap to the last, both included.
  [[nodiscard]] std::int64_t span() const { return (dilation * (kernel - 1)) + 1; }

  /// How far the window can move within the padded image. It is negative if it does not fit.
  [[nodiscard]] std::int64_t room() const { return size + (2 * padding) - span(); }

  /// The pixel under a tap, which may lie in the padding.
  ATENFUZZ_HOST_DEVICE std::int64_t pixel(std::int64_t position, std::int64_t tap) const {
    return (position * stride) - padding + (tap * dilation);
  }
};

/// Its indices are those of whole tensors, whose spatial dimensions begin at `first`.
struct Window {
  int first = 0;
  int rank = 0;
  std::array<Slide, kMaxSpatialRank> slides;

  /// Checks the options, and counts the positions at which the window fits. There may be none.
  Window(Sizes shape, int rank, Sizes kernel, Sizes stride, Sizes padding, Sizes dilation);

  [[nodiscard]] std::span<Slide> each_slide() { return std::span(slides).first(rank); }

  /// The shape, followed by one member of each slide.
  [[nodiscard]] Shape extend(Shape shape, std::int64_t Slide::* member) const;

  /// The taps or the positions, whose spatial dimensions begin at zero.
  [[nodiscard]] IndexSpace space(std::int64_t Slide::* member) const {
    return IndexSpace(extend({}, member));
  }

  /// Turns a position into the pixel under a tap. False if that is padding.
  ATENFUZZ_HOST_DEVICE bool to_pixel(Index& at, const Index& tap) const {
    for (int axis = 0; axis < rank; ++axis) {
      const std::int64_t pixel = slides[axis].pixel(at[first + axis], tap[axis]);
      if (pixel < 0 || pixel >= slides[axis].size) return false;
      at[first + axis] = pixel;
    }
    return true;
  }

  /// Turns a pixel into the position at which a tap lies on it. False if there is none.
  ATENFUZZ_HOST_DEVICE bool to_position(Index& at, const Index& tap) const {
    for (int axis = 0; axis < rank; ++axis) {
      const Slide& slide = slides[axis];
      const std::int64_t travel = at[first + axis] - slide.pixel(0, tap[axis]);
      const std::int64_t position = travel / slide.stride;
      if (travel < 0 || travel % slide.stride != 0 || position >= slide.positions) return false;
      at[first + axis] = position;
    }
    return true;
  }
};

/// An option for one spatial dimension, from a list that has one for each or one for all.
std::int64_t option_for(int axis, Sizes option, int rank);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
