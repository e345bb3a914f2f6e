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
  bool has_spoilers = false;  // whether `spoils` holds for any pixel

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
      if (term.is_nan()) return term;
      sum.include(term);
    }
    return has_spoilers ? unless_spoiled(sum.result(), at, first, taps) : sum.result();
  }

  /// A pixel that is not finite may be skipped where its weight is zero, or multiplied by. The
  /// cubic overshoots, and may be applied along one dimension at a time.
  ATENFUZZ_HOST_DEVICE bool spoils(const Element& pixel) const {
    const double overshoot = interpolation == Interpolation::Cubic ? 2 : 1;
    return !(overshoot * pixel.magnitude() <= float_format(image.dtype).largest);
  }

  /// A point that is first moved into the image reaches one pixel further than the taps.
  ATENFUZZ_OUT_OF_LINE Element unless_spoiled(const Element& sample, const Index& at,
                                              const Index& first, const IndexSpace& taps) const {
    IndexSpace near = taps;
    Index corner{};
    for (int axis = 0; axis < taps.rank; ++axis) {
      std::int64_t least = INT64_MAX;
      std::int64_t most = 0;
      for (std::int64_t tap = 0; tap < taps.sizes[axis]; ++tap) {
        least = std::min(least, moved_inside(2 + axis, first[axis] + tap));
        most = std::max(most, moved_inside(2 + axis, first[axis] + tap));
      }
      corner[axis] = std::max<std::int64_t>(least - 1, 0);
      near.sizes[axis] = std::min(most + 2, image.sizes[2 + axis]) - corner[axis];
    }
    for (const Index& step : EachIndex(near)) {
      const Element pixel = read(at, corner, step);
      if (!spoils(pixel)) continue;
      return unspecified(sample.dtype, pixel.is_finite() ? Exemption::IntermediateOverflow
                                                         : Exemption::EvaluationOrder);
    }
    return sample;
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

  ATENFUZZ_HOST_DEVICE std::int64_t moved_inside(int dim, std::int64_t pixel) const {
    const std::int64_t size = image.sizes[dim];
    if (outside == Outside::Reflection && size > 1) {
      // The mirrors stand at the centres of the corner pixels, or at their outer edges.
      const std::int64_t period = 2 * (align_corners ? size - 1 : size);
      pixel = ((pixel % period) + period) % period;
      if (pixel >= size) pixel = period - pixel - (align_corners ? 0 : 1);
    }
    return std::clamp<std::int64_t>(pixel, 0, size - 1);
  }

  /// A pixel of the image, as if that went on for ever.
  ATENFUZZ_OUT_OF_LINE Element read(Index at, const Index& first, const Index& tap) const {
    for (int dim = 2; dim < image.rank; ++dim) {
      const std::int64_t pixel = first[dim - 2] + tap[dim - 2];
      at[dim] = moved_inside(dim, pixel);
      if (outside == Outside::Zeros && at[dim] != pixel) return whole(image.dtype, 0);
    }
    return image[at];
  }
};

inline Sampler make_sampler(Call& call, const Tensor& image, Interpolation interpolation,
                            Outside outside, bool align_corners) {
  Sampler sampler{call.view(image), interpolation, outside, align_corners};
  if (interpolation != Interpolation::Nearest) {
    floating_dtype(image);
    sampler.has_spoilers =
        !holds_throughout(image, [&](const Element& pixel) { return !sampler.spoils(pixel); });
  }
  return sampler;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
