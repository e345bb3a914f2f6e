// Reads an image between its pixels, for upsampling and for grid sampling.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/convolution/window.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

// In the order of grid_sampler's numbers for them.
enum class Interpolation : std::uint8_t { Linear, Nearest, Cubic };
enum class Outside : std::uint8_t { Zeros, Border, Reflection };

/// Along one dimension, with the centre of pixel i at i. Rounding may move it by `slack`.
struct SourceCoordinate {
  double value;
  double slack;
};

using SourcePoint = std::array<SourceCoordinate, kMaxSpatialRank>;

struct Sampler {
  View image;  // [batch, channel, pixel...]
  Interpolation interpolation;
  Outside outside;
  bool align_corners;

  /// No sample reads more pixels than a cubic one of a volume, at a boundary.
  static constexpr std::int64_t kMaxReads = 125;

  /// The value at a point of the plane that `at` lies in.
  ATENFUZZ_OUT_OF_LINE Element operator()(const Index& at, const SourcePoint& point) const {
    const DType dtype = image.dtype;
    const double radius = interpolation == Interpolation::Nearest  ? 0.5
                          : interpolation == Interpolation::Linear ? 1
                                                                   : 2;
    IndexSpace taps;
    Index first{};
    for (taps.rank = 0; taps.rank < image.rank - 2; ++taps.rank) {
      const SourceCoordinate x = point[taps.rank];
      if (!(x.slack < 0.5)) return unspecified(dtype, Exemption::PixelBoundary);
      first[taps.rank] = floor_of(x.value - x.slack - radius) + 1;
      taps.sizes[taps.rank] = floor_of(x.value + x.slack + radius) + 1 - first[taps.rank];
    }

    if (interpolation == Interpolation::Nearest) {
      Element nearest = read(at, first, {});
      for (const Index& tap : EachIndex(taps)) {
        nearest = either(nearest, read(at, first, tap), Exemption::PixelBoundary);
      }
      return nearest;
    }
    Sum sum(dtype);
    for (const Index& tap : EachIndex(taps)) {
      Element term = read(at, first, tap);
      for (int axis = 0; axis < taps.rank; ++axis) {
        term = term * weight(point[axis], first[axis] + tap[axis]);
      }
      sum.include(term);
    }
    return sum.result();
  }

  ATENFUZZ_HOST_DEVICE static std::int64_t floor_of(double x) {
    return static_cast<std::int64_t>(std::floor(x));
  }

  /// A tent, or Keys's cubic with a = -0.75. Neither is steeper than 1.5.
  ATENFUZZ_HOST_DEVICE Element weight(const SourceCoordinate& x, std::int64_t pixel) const {
    const double d = std::fabs(x.value - static_cast<double>(pixel));
    const bool is_linear = interpolation == Interpolation::Linear;
    Element weight = exact(image.dtype, is_linear ? std::max(1 - d, 0.0)
                                        : d < 1   ? (((1.25 * d) - 2.25) * d * d) + 1
                                        : d < 2   ? -0.75 * (d - 1) * (d - 2) * (d - 2)
                                                  : 0);
    // Multiplied out, the terms of the cubic are far larger than their sum.
    weight.error = (1.5 * x.slack) + ((is_linear ? 1 : 16) * epsilon(image.dtype));
    return weight;
  }

  /// A pixel of the image, as if that went on for ever.
  ATENFUZZ_OUT_OF_LINE Element read(Index at, const Index& first, const Index& tap) const {
    for (int dim = 2; dim < image.rank; ++dim) {
      const std::int64_t size = image.sizes[dim];
      std::int64_t pixel = first[dim - 2] + tap[dim - 2];
      if (outside == Outside::Zeros && (pixel < 0 || pixel >= size)) return whole(image.dtype, 0);
      if (outside == Outside::Reflection && size > 1) {
        // The mirrors stand at the centres of the corner pixels, or at their outer edges.
        const std::int64_t period = 2 * (align_corners ? size - 1 : size);
        pixel = ((pixel % period) + period) % period;
        if (pixel >= size) pixel = period - pixel - (align_corners ? 0 : 1);
      }
      at[dim] = std::clamp<std::int64_t>(pixel, 0, size - 1);
    }
    return image[at];
  }
};

inline Sampler make_sampler(Call& call, const Tensor& image, Interpolation interpolation,
                            Outside outside, bool align_corners) {
  if (interpolation != Interpolation::Nearest) {
    floating_dtype(image);
    // A pixel whose weight is zero may be skipped, or multiplied by.
    presume_finite(image);
    // The cubic overshoots, and may be applied along one dimension at a time.
    const double limit = float_format(image.dtype).largest / 4;
    if (!holds_throughout(image, [=](const Element& x) { return x.magnitude() < limit; })) {
      leave_unspecified(Exemption::IntermediateOverflow);
    }
  }
  return {call.view(image), interpolation, outside, align_corners};
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
