// The one-dimensional Fourier transforms, each straight from the sum that defines it.
#include <cstdint>
#include <numbers>
#include <optional>
#include <string>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

enum class Direction : std::uint8_t { Forward, Inverse };

/// Which side of a transform is real, so that only half of the other, Hermitian, side is stored.
enum class RealSide : std::uint8_t { Neither, Input, Output };

struct Transform {
  Direction direction;
  RealSide real_side;
  std::int64_t points;
  double scale;
  DType dtype;  // of the output

  /// Point `j` of the whole signal: padded with zeros, and mirrored if half of it is stored.
  ATENFUZZ_HOST_DEVICE Complex signal(const Line& stored, std::int64_t j) const {
    const bool is_mirrored = real_side == RealSide::Output && 2 * j > points;
    if (is_mirrored) j = points - j;
    if (j >= stored.size) return {};
    const Complex value = unrounded(stored[j], DType::Complex128).complex();
    return is_mirrored ? conjugate(value) : value;
  }

  ATENFUZZ_HOST_DEVICE Element coefficient(const Line& stored, std::int64_t k) const {
    const auto n = static_cast<double>(points);
    const double turn = (direction == Direction::Forward ? -2 : 2) * std::numbers::pi / n;
    Complex sum;
    double magnitude = 0;
    for (std::int64_t j = 0; j < points; ++j) {
      const Complex value = signal(stored, j);
      if (!is_finite(value)) return unspecified(dtype, Exemption::ComplexNonFinite);
      sum = sum + (value * unit_circle(turn * static_cast<double>(j * k % points)));
      magnitude += modulus(value);
    }
    // A fast algorithm may turn the transform into a convolution of a few times its length.
    if (4 * n * magnitude > float_format(dtype).largest) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    if (real_side == RealSide::Output) sum.imag = 0;
    const double error = (n + 16) * epsilon(dtype) * (magnitude + (n * smallest_normal(dtype)));
    return rounded(dtype, scale * sum, scale * error, 2);
  }
};

double normalisation(const std::optional<std::string>& norm, Direction direction,
                     std::int64_t points) {
  const std::string mode = norm.value_or("backward");
  require(mode == "forward" || mode == "backward" || mode == "ortho", "norm is unknown");
  const auto n = static_cast<double>(points);
  if (mode == "ortho") return 1 / sqrt(n);
  return (mode == "forward") == (direction == Direction::Forward) ? 1 / n : 1;
}

ExpectedTensor transform(Call& call, Direction direction, RealSide real_side, const Tensor& self,
                         std::optional<std::int64_t> n, std::int64_t dim,
                         const std::optional<std::string>& norm) {
  require(self.rank() > 0, "a zero-dim tensor has no dimension to transform");
  require(real_side != RealSide::Input || !is_complex(self.dtype), "the input is not real");
  const int axis = wrap_dim(dim, self.rank());
  const std::int64_t stored = self.shape[axis];
  const std::int64_t points = n.value_or(real_side == RealSide::Output ? 2 * (stored - 1) : stored);
  require(points >= 1, "a transform needs at least one point");
  const double scale = normalisation(norm, direction, points);

  const DType precision = is_integral(self.dtype) ? kDefaultFloat : real_dtype(self.dtype);
  if (item_size(precision) < 4) decline("the reference has no half-precision transforms");
  const DType dtype = real_side == RealSide::Output ? precision : complex_dtype(precision);
  Shape shape = self.shape;
  shape[axis] = real_side == RealSide::Input ? (points / 2) + 1 : points;

  const Transform plan{direction, real_side, points, scale, dtype};
  const View input = call.view(self);
  return call.compute(
      allocate(dtype, shape, points), ATENFUZZ_KERNEL(const Index& at) {
        return plan.coefficient(input.line(at, axis), at[axis]);
      });
}

template <Direction Way, RealSide Side>
ExpectedTensor fft(Call& call, const Tensor& self, std::optional<std::int64_t> n, std::int64_t dim,
                   const std::optional<std::string>& norm) {
  return transform(call, Way, Side, self, n, dim, norm);
}

}  // namespace

void define_fft(Registry& registry) {
  constexpr std::string_view kParameters = "self n dim norm";
  define(registry, "fft_fft", kParameters, fft<Direction::Forward, RealSide::Neither>);
  define(registry, "fft_ifft", kParameters, fft<Direction::Inverse, RealSide::Neither>);
  define(registry, "fft_rfft", kParameters, fft<Direction::Forward, RealSide::Input>);
  define(registry, "fft_ihfft", kParameters, fft<Direction::Inverse, RealSide::Input>);
  define(registry, "fft_hfft", kParameters, fft<Direction::Forward, RealSide::Output>);
  define(registry, "fft_irfft", kParameters, fft<Direction::Inverse, RealSide::Output>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
