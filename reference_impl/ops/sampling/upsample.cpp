// Resizes an image: the upsample operators behind torch.nn.functional.interpolate.
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/sampling/resize.hpp"
#include "reference_impl/ops/sampling/sampler.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

SourceAxis source_axis(Resize mode, DType dtype, std::int64_t input, std::int64_t output,
                       Scale scale, bool align_corners) {
  const auto from = static_cast<double>(input);
  const auto to = static_cast<double>(output);
  double step = from / to;
  double doubt = 0;
  if (align_corners) {
    step = output > 1 ? (from - 1) / (to - 1) : 0;
  } else if (scale && std::fabs((from * *scale) - to) > 1e-12 * to) {
    // UpSample.h may ignore a scale if the output's size is the input's, or for "nearest" twice
    // that.
    step = 1 / *scale;
    if (output == input || (mode == Resize::Floor && output == 2 * input)) {
      doubt = std::fabs(step - (from / to));
    }
  }
  const double start = align_corners ? 0 : mode == Resize::Floor ? -0.5 : (step - 1) / 2;
  // Coordinates are floats, except to interpolate doubles. A step of few bits leaves them exact.
  const bool is_exact = std::fmod(step, 0x1p-8) == 0 && std::max(input, output) <= 1 << 14;
  const bool is_double = dtype == DType::Float64 && mode >= Resize::Linear;
  return {start, step, is_exact ? 0 : 4 * (is_double ? DBL_EPSILON : FLT_EPSILON), doubt};
}

bool is_consistent(Scale scale, std::int64_t input, std::int64_t output) {
  const auto size = static_cast<double>(output);
  const double scaled = scale ? static_cast<double>(input) * *scale : size;
  return std::floor(scaled) == size || std::fabs(scaled - size) <= 1e-12 * size;
}

namespace {

/// Bytes are interpolated in fixed point, and rounded after each dimension.
ExpectedTensor as_bytes(ExpectedTensor image, int rank) {
  image.dtype = DType::UInt8;
  for (Expectation& pixel : image.elements) {
    if (pixel.kind == Expectation::Kind::Unspecified) continue;
    pixel = {
        {std::llround(pixel.value.real), 0, 0}, pixel.bound + rank, Expectation::Kind::Bounded};
  }
  return image;
}

ExpectedTensor resize_image(Call& call, Resize mode, const Tensor& self, Sizes output_size,
                            bool align_corners, std::span<const Scale> scales) {
  const int rank = static_cast<int>(scales.size());
  require(self.rank() == rank + 2, "the input has the wrong rank");
  require(std::ssize(output_size) == rank, "there is not one size for each spatial dimension");
  may_refuse_empty(call, self.shape, 1);
  Shape shape{self.shape[0], self.shape[1]};
  std::array<SourceAxis, kMaxSpatialRank> axes{};
  for (int axis = 0; axis < rank; ++axis) {
    require(self.shape[2 + axis] > 0 && output_size[axis] > 0, "a spatial size is not positive");
    shape.push_back(output_size[axis]);
    axes.at(axis) = source_axis(mode, self.dtype, self.shape[2 + axis], output_size[axis],
                                scales[axis], align_corners);
  }
  for (int axis = 0; axis < rank && !align_corners; ++axis) {
    if (!is_consistent(scales[axis], self.shape[2 + axis], output_size[axis])) {
      return without_values(call, self.dtype, shape, Exemption::UndocumentedCall);
    }
  }
  if (mode >= Resize::SmoothLinear) return antialias(call, mode, self, shape, axes, align_corners);
  const bool has_bytes = self.dtype == DType::UInt8 && mode >= Resize::Linear;
  if (has_bytes) call.may_reject(Exemption::UndefinedForDType);
  // The cubic's overshoot may be clipped after each dimension, or only at the end.
  if (has_bytes && mode == Resize::Cubic) {
    return without_values(call, self.dtype, shape, Exemption::UndefinedForDType);
  }
  const Tensor image = converted(self, has_bytes ? kDefaultFloat : self.dtype);
  const Interpolation interpolation = mode == Resize::Linear  ? Interpolation::Linear
                                      : mode == Resize::Cubic ? Interpolation::Cubic
                                                              : Interpolation::Nearest;
  const Sampler sample = make_sampler(call, image, interpolation, Outside::Border, align_corners);
  ExpectedTensor resized = call.compute(
      allocate(image.dtype, shape, Sampler::kMaxReads), ATENFUZZ_KERNEL(const Index& at) {
        SourcePoint point{};
        for (int axis = 0; axis < rank; ++axis) {
          const double x = axes[axis].start + (static_cast<double>(at[2 + axis]) * axes[axis].step);
          point[axis] = {x, (axes[axis].precision * (x + 1)) +
                                (axes[axis].doubt * (static_cast<double>(at[2 + axis]) + 0.5))};
        }
        return sample(at, point);
      });
  return has_bytes ? as_bytes(std::move(resized), rank) : resized;
}

template <Resize Mode, int Rank>
ExpectedTensor upsample(Call& call, const Tensor& self, const Integers& output_size,
                        bool align_corners, Scale depth, Scale height, Scale width) {
  const std::array scales{depth, height, width};
  return resize_image(call, Mode, self, output_size, align_corners, std::span(scales).last(Rank));
}

/// The `vec` overloads, which take either the sizes or the factors that give them.
template <Resize Mode, int Rank>
ExpectedTensor upsample_by(Call& call, const Tensor& input,
                           const std::optional<Integers>& output_size, bool align_corners,
                           const std::optional<Reals>& scale_factors) {
  require(output_size.has_value() != scale_factors.has_value(),
          "not exactly one of output_size and scale_factors is given");
  require(input.rank() == Rank + 2, "the input has the wrong rank");
  require(!scale_factors || scale_factors->size() == Rank,
          "there is not one factor for each spatial dimension");
  Shape sizes = output_size.value_or(Shape());
  std::array<Scale, Rank> scales;
  for (int axis = 0; scale_factors && axis < Rank; ++axis) {
    scales.at(axis) = scale_factors->at(axis);
    const double size = static_cast<double>(input.shape[2 + axis]) * scale_factors->at(axis);
    require(size >= 1, "a spatial size is not positive");
    if (size > kMaxVolume) decline("a shape is too large");
    sizes.push_back(static_cast<std::int64_t>(size));
  }
  return resize_image(call, Mode, input, sizes, align_corners, scales);
}

template <Resize Mode, int Rank>
void define_resize(Registry& registry, std::string_view name) {
  define(registry, name, "self output_size align_corners scales_d scales_h scales_w|scales",
         upsample<Mode, Rank>);
  define(registry, name, "input output_size align_corners scale_factors", upsample_by<Mode, Rank>);
}

}  // namespace

void define_upsample(Registry& registry) {
  define_resize<Resize::Floor, 1>(registry, "upsample_nearest1d");
  define_resize<Resize::Floor, 2>(registry, "upsample_nearest2d");
  define_resize<Resize::Floor, 3>(registry, "upsample_nearest3d");
  define_resize<Resize::Nearest, 1>(registry, "_upsample_nearest_exact1d");
  define_resize<Resize::Nearest, 2>(registry, "_upsample_nearest_exact2d");
  define_resize<Resize::Nearest, 3>(registry, "_upsample_nearest_exact3d");
  define_resize<Resize::Linear, 1>(registry, "upsample_linear1d");
  define_resize<Resize::Linear, 2>(registry, "upsample_bilinear2d");
  define_resize<Resize::Linear, 3>(registry, "upsample_trilinear3d");
  define_resize<Resize::Cubic, 2>(registry, "upsample_bicubic2d");
  define_resize<Resize::SmoothLinear, 2>(registry, "_upsample_bilinear2d_aa");
  define_resize<Resize::SmoothCubic, 2>(registry, "_upsample_bicubic2d_aa");
  define_resize<Resize::Lanczos, 2>(registry, "_upsample_lanczos2d_aa");
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
