// Resizes along one dimension at a time: antialiased resizing, and the gradient of every mode.
#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/normalization/inexact.hpp"
#include "reference_impl/ops/normalization/workspace.hpp"
#include "reference_impl/ops/sampling/resize.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Keys's cubic, whose slope at a distance of one pixel is `a`.
ATENFUZZ_HOST_DEVICE double keys_cubic(double d, double a) {
  if (d < 1) return ((((a + 2) * d) - (a + 3)) * d * d) + 1;
  return a * (d - 1) * (d - 2) * (d - 2);
}

ATENFUZZ_HOST_DEVICE double cardinal_sine(double d) {
  return d == 0 ? 1 : std::sin(std::numbers::pi * d) / (std::numbers::pi * d);
}

/// The taps of one output pixel along one dimension. An antialiased filter is Pillow's: it is
/// stretched when the image shrinks, stops at the border, and is scaled to a sum of one. The others
/// run past the border, whose pixel repeats.
class Footprint {
 public:
  ATENFUZZ_OUT_OF_LINE Footprint(Resize mode, DType dtype, const SourceAxis& axis,
                                 std::int64_t size, std::int64_t position)
      : mode_(mode),
        size_(size),
        centre_(axis.start + (static_cast<double>(position) * axis.step)),
        slack_(axis.precision * (centre_ + 1)),
        stretch_(mode >= Resize::SmoothLinear ? std::max(axis.step, 1.0) : 1),
        total_(whole(dtype, 1)) {
    // A tap just outside the filter may be skipped, or multiplied by zero.
    const double reach = radius() + slack_ + (mode >= Resize::Linear ? 1 : 0);
    first_ = static_cast<std::int64_t>(std::floor(centre_ - reach)) + 1;
    last_ = static_cast<std::int64_t>(std::floor(centre_ + reach));
    if (mode < Resize::SmoothLinear) return;
    first_ = pixel(first_);
    last_ = pixel(last_);
  }

  ATENFUZZ_HOST_DEVICE std::int64_t first() const { return first_; }
  ATENFUZZ_HOST_DEVICE std::int64_t last() const { return last_; }
  ATENFUZZ_HOST_DEVICE std::int64_t pixel(std::int64_t tap) const {
    return std::clamp<std::int64_t>(tap, 0, size_ - 1);
  }

  /// It must come before `weigh`.
  ATENFUZZ_OUT_OF_LINE void normalize() {
    if (mode_ < Resize::SmoothLinear) return;
    Sum sum(total_.dtype);
    for (std::int64_t tap = first_; tap <= last_; ++tap) {
      if (covers(tap)) sum.include(height(tap));
    }
    total_ = sum.result();
  }

  /// Adds `x` times the weight of a tap.
  ATENFUZZ_OUT_OF_LINE void weigh(Sum& sum, std::int64_t tap, const Element& x) const {
    if (mode_ < Resize::Linear) {
      const bool is_sure = pixel(first_) == pixel(last_);
      if (is_sure && tap != first_) return;
      sum.include(is_sure ? x : either(x, whole(x.dtype, 0), Exemption::PixelBoundary));
      return;
    }
    // A weight of zero may be multiplied by. That of a second tap may be laid on the first's pixel.
    const bool meets_zero = !covers(tap) || (mode_ == Resize::Linear && distance(tap) == 0);
    if (meets_zero && (!x.is_known() || !x.is_finite())) {
      sum.include(unspecified(x.dtype, Exemption::EvaluationOrder));
    } else if (covers(tap)) {
      sum.include(x * (is_one(total_) ? height(tap) : height(tap) / total_));
    }
  }

 private:
  ATENFUZZ_HOST_DEVICE bool is_tent() const {
    return mode_ == Resize::Linear || mode_ == Resize::SmoothLinear;
  }

  ATENFUZZ_HOST_DEVICE double radius() const {
    if (mode_ < Resize::Linear) return 0.5;
    return stretch_ * (is_tent() ? 1 : mode_ == Resize::Lanczos ? 3 : 2);
  }

  ATENFUZZ_HOST_DEVICE double distance(std::int64_t tap) const {
    return std::fabs(static_cast<double>(tap) - centre_);
  }

  ATENFUZZ_HOST_DEVICE bool covers(std::int64_t tap) const {
    return distance(tap) <= radius() + slack_;
  }

  /// No filter is steeper than 1.5.
  ATENFUZZ_OUT_OF_LINE Element height(std::int64_t tap) const {
    const DType dtype = total_.dtype;
    const double d = std::min(distance(tap), radius()) / stretch_;
    const double value = is_tent() ? 1 - d
                         : mode_ == Resize::Lanczos
                             ? cardinal_sine(d) * cardinal_sine(d / 3)
                             : keys_cubic(d, mode_ == Resize::Cubic ? -0.75 : -0.5);
    // Multiplied out, the terms of a cubic are far larger than their sum.
    const double evaluation = (is_tent() ? 2 : 16) * std::min<double>(epsilon(dtype), FLT_EPSILON);
    return rounded(dtype, value, (1.5 * slack_ / stretch_) + evaluation, 1);
  }

  Resize mode_;
  std::int64_t size_;
  double centre_;
  double slack_;  // how far rounding may move the centre
  double stretch_;
  Element total_;
  std::int64_t first_ = 0;
  std::int64_t last_ = 0;
};

/// An image between the passes that resize it, one for each dimension.
struct StagedImage {
  Workspace work;
  Shape shape;
  Staged pixels;

  StagedImage(Call& call, const Tensor& image, DType dtype)
      : work(call, dtype), shape(image.shape), pixels(work.read(image)) {}

  /// Gives a dimension a new size, and returns its lines before and after.
  std::array<Partition, 2> resize(int dim, std::int64_t size) {
    const Partition before = Partition::lines(shape, dim);
    shape[dim] = size;
    admit(shape);
    return {before, Partition::lines(shape, dim)};
  }
};

void resample_along(StagedImage& staged, Resize mode, const SourceAxis& axis, int dim,
                    std::int64_t size) {
  const auto lines = staged.resize(dim, size);
  const Partition places = Partition::slices(staged.shape, dim);
  const Staged x = staged.pixels;
  const DType dtype = staged.work.dtype();
  staged.pixels = staged.work.map(
      numel(staged.shape),
      ATENFUZZ_KERNEL(std::int64_t i) {
        Footprint taps(mode, dtype, axis, lines[0].size(), places.of(i));
        taps.normalize();
        Sum sum(dtype);
        for (std::int64_t tap = taps.first(); tap <= taps.last(); ++tap) {
          taps.weigh(sum, tap, x[lines[0].member(lines[1].of(i), tap)]);
        }
        return sum.result();
      },
      8 * (1 + (lines[0].size() / size)));
}

/// The transpose: each of `size` pixels collects from the samples that it went into.
void resample_back(StagedImage& staged, Resize mode, const SourceAxis& axis, int dim,
                   std::int64_t size) {
  const auto lines = staged.resize(dim, size);
  const Partition places = Partition::slices(staged.shape, dim);
  const Staged gradient = staged.pixels;
  const DType dtype = staged.work.dtype();
  staged.pixels = staged.work.map(
      numel(staged.shape),
      ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t pixel = places.of(i);
        Sum sum(dtype, Rounding::AtEachStep);
        for (std::int64_t sample = 0; sample < lines[0].size(); ++sample) {
          Footprint taps(mode, dtype, axis, size, sample);
          if (pixel < taps.pixel(taps.first()) || pixel > taps.pixel(taps.last())) continue;
          taps.normalize();
          for (std::int64_t tap = taps.first(); tap <= taps.last(); ++tap) {
            if (taps.pixel(tap) != pixel) continue;
            taps.weigh(sum, tap, gradient[lines[0].member(lines[1].of(i), sample)]);
          }
        }
        return sum.result();
      },
      lines[0].size() + (mode >= Resize::SmoothLinear ? 64 * size / lines[0].size() : 0));
}

/// Pillow rounds and saturates bytes after each pass, whose weights have 14 bits or more.
void round_to_bytes(StagedImage& staged, std::int64_t taps) {
  const Staged x = staged.pixels;
  const double error = 0.5 + (static_cast<double>(taps) * 255 * 0x1p-14);
  staged.pixels = staged.work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        Element byte = inexact::widened(x[i], error);
        byte.value.real = std::clamp(byte.real(), 0.0, 255.0);
        return byte;
      });
}

ExpectedTensor bytes_of(Call& call, const StagedImage& staged) {
  const Staged x = staged.pixels;
  const IndexSpace space(staged.shape);
  return call.compute(
      allocate(DType::UInt8, staged.shape), ATENFUZZ_KERNEL(const Index& at) {
        const Element& value = x[space.position(at)];
        if (!value.is_known()) return value;
        Element byte = whole(DType::UInt8, std::llround(value.real()));
        byte.error = std::floor(value.error + 0.5);
        return byte;
      });
}

/// Pillow has nothing like `align_corners`, so only the dtype and the shape are known.
ExpectedTensor with_aligned_corners(Call& call, DType dtype, const Shape& shape) {
  call.may_reject(Exemption::UndocumentedCall);
  ExpectedTensor output = allocate(dtype, shape);
  std::ranges::fill(output.elements, expect(unspecified(dtype, Exemption::UndocumentedCall)));
  return output;
}

ExpectedTensor gradient_of_resize(Call& call, Resize mode, const Tensor& grad_output,
                                  Sizes output_size, const Shape& input_size, bool align_corners,
                                  std::span<const Scale> scales) {
  const int rank = static_cast<int>(scales.size());
  presume(grad_output.rank() == rank + 2 && std::ssize(input_size) == rank + 2 &&
          std::ranges::equal(Sizes(grad_output.shape).first(2), Sizes(input_size).first(2)) &&
          std::ranges::equal(Sizes(grad_output.shape).last(rank), output_size));
  for (int axis = 0; axis < rank; ++axis)
    presume(input_size[2 + axis] > 0 && output_size[axis] > 0);
  admit(input_size);
  may_refuse_empty(call, input_size, 1);
  const DType dtype = floating_dtype(grad_output);
  if (align_corners && mode >= Resize::SmoothLinear) {
    return with_aligned_corners(call, dtype, input_size);
  }
  for (int axis = 0; axis < rank && !align_corners; ++axis) {
    const std::int64_t size = input_size[2 + axis];
    if (!is_consistent(scales[axis], size, output_size[axis]) ||
        source_axis(mode, dtype, size, output_size[axis], scales[axis], false).doubt > 0)
      return without_values(call, dtype, input_size, Exemption::UndocumentedCall);
  }
  StagedImage staged(call, grad_output, dtype);
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t size = input_size[2 + axis];
    resample_back(staged, mode,
                  source_axis(mode, dtype, size, output_size[axis], scales[axis], align_corners),
                  2 + axis, size);
  }
  return staged.work.output(staged.pixels, input_size);
}

template <Resize Mode, int Rank>
ExpectedTensor upsample_backward(Call& call, const Tensor& grad_output, const Integers& output_size,
                                 const Integers& input_size, bool align_corners, Scale depth,
                                 Scale height, Scale width) {
  const std::array scales{depth, height, width};
  return gradient_of_resize(call, Mode, grad_output, output_size, input_size, align_corners,
                            std::span(scales).last(Rank));
}

}  // namespace

ExpectedTensor antialias(Call& call, Resize mode, const Tensor& self, const Shape& shape,
                         std::span<const SourceAxis> axes, bool align_corners) {
  const bool has_bytes = self.dtype == DType::UInt8;
  const DType dtype = has_bytes ? DType::Float32 : floating_dtype(self);
  if (align_corners) return with_aligned_corners(call, self.dtype, shape);
  if (std::ranges::any_of(axes, [](const SourceAxis& axis) { return axis.doubt > 0; }))
    return without_values(call, self.dtype, shape, Exemption::UndocumentedCall);
  StagedImage staged(call, self, dtype);
  for (int dim = self.rank() - 1; dim >= 2; --dim) {
    resample_along(staged, mode, axes[dim - 2], dim, shape[dim]);
    const std::int64_t size = self.shape[dim];
    if (has_bytes) round_to_bytes(staged, std::min(size, 7 * (1 + (size / shape[dim]))));
  }
  return has_bytes ? bytes_of(call, staged) : staged.work.output(staged.pixels, shape);
}

void define_resample(Registry& registry) {
  using enum Resize;
  const auto add = [&](std::string_view name, auto* function) {
    define(registry, name,
           "grad_output output_size input_size align_corners scales_d scales_h scales_w|scales",
           function);
  };
  add("upsample_nearest1d_backward", upsample_backward<Floor, 1>);
  add("upsample_nearest2d_backward", upsample_backward<Floor, 2>);
  add("upsample_nearest3d_backward", upsample_backward<Floor, 3>);
  add("_upsample_nearest_exact1d_backward", upsample_backward<Nearest, 1>);
  add("_upsample_nearest_exact2d_backward", upsample_backward<Nearest, 2>);
  add("_upsample_nearest_exact3d_backward", upsample_backward<Nearest, 3>);
  add("upsample_linear1d_backward", upsample_backward<Linear, 1>);
  add("upsample_bilinear2d_backward", upsample_backward<Linear, 2>);
  add("upsample_trilinear3d_backward", upsample_backward<Linear, 3>);
  add("upsample_bicubic2d_backward", upsample_backward<Cubic, 2>);
  add("_upsample_bilinear2d_aa_backward", upsample_backward<SmoothLinear, 2>);
  add("_upsample_bicubic2d_aa_backward", upsample_backward<SmoothCubic, 2>);
  add("_upsample_lanczos2d_aa_backward", upsample_backward<Lanczos, 2>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
