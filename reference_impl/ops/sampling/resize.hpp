// Where the pixels of a resized image lie in the original.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "reference_impl/ops/layer.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// `Floor` is the mode "nearest", which takes the pixel at an output pixel's leading edge. Those
/// from `SmoothLinear` on are antialiased.
enum class Resize : std::uint8_t {
  Floor,
  Nearest,
  Linear,
  Cubic,
  SmoothLinear,
  SmoothCubic,
  Lanczos,
};

using Scale = std::optional<double>;

/// Output pixel i is sampled at `start + i * step`.
struct SourceAxis {
  double start;
  double step;
  double precision;  // relative
  double doubt = 0;  // by how much the step may be another
};

SourceAxis source_axis(Resize mode, DType dtype, std::int64_t input, std::int64_t output,
                       Scale scale, bool align_corners);

/// Whether a scale that would be used leads to the output's size.
bool is_consistent(Scale scale, std::int64_t input, std::int64_t output);

/// The image resized to `shape`, in an antialiased mode.
ExpectedTensor antialias(Call& call, Resize mode, const Tensor& self, const Shape& shape,
                         std::span<const SourceAxis> axes, bool align_corners);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
