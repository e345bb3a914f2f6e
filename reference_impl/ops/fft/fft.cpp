// The transforms of torch.fft, the kernels behind them, and their sample frequencies.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/fft/transform.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

using Direction = Fourier::Direction;
using RealSide = Fourier::RealSide;
using Norm = std::optional<std::string>;

Fourier::Divisor divisor_for(const Norm& norm, Direction direction) {
  const std::string mode = norm.value_or("backward");
  require(mode == "forward" || mode == "backward" || mode == "ortho", "norm is unknown");
  if (mode == "ortho") return Fourier::Divisor::RootOfPoints;
  return (mode == "forward") == (direction == Direction::Forward) ? Fourier::Divisor::Points
                                                                  : Fourier::Divisor::One;
}

/// By default, the last dimensions that have a size in `s`, or else all of them.
Integers transformed_dims(int rank, const std::optional<Integers>& s,
                          const std::optional<Integers>& dim) {
  Integers dims = dim.value_or(Integers());
  for (std::int64_t i = s ? std::ssize(*s) : rank; !dim && i > 0; --i) dims.push_back(-i);
  require(!s || s->size() == dims.size(), "s and dim differ in length");
  require(rank > 0 || dims.empty(), "a zero-dim tensor has no dimension to transform");
  wrap_dims(dims, rank);
  return dims;
}

/// A size of -1 in `s` is the default.
template <Direction Way, RealSide Side>
ExpectedTensor fftn(Call& call, const Tensor& self, const std::optional<Integers>& s,
                    const std::optional<Integers>& dim, const Norm& norm) {
  const Integers dims = transformed_dims(self.rank(), s, dim);
  require(Side != RealSide::Input || !is_complex(self.dtype), "the input is not real");
  require(Side == RealSide::Neither || !dims.empty(), "there is no dimension to halve");
  Fourier fourier{Way, Side, divisor_for(norm, Way), {}};
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const int axis = wrap_dim(dims[i], self.rank());
    const std::int64_t stored = self.shape[axis];
    const bool is_half = Side == RealSide::Output && i + 1 == dims.size();
    const std::int64_t usual = is_half ? 2 * (stored - 1) : stored;
    fourier.axes.push_back({axis, s && (*s)[i] != -1 ? (*s)[i] : usual});
  }
  return fourier_transform(call, self, fourier);
}

template <Direction Way, RealSide Side>
ExpectedTensor fft(Call& call, const Tensor& self, std::optional<std::int64_t> n, std::int64_t dim,
                   const Norm& norm) {
  require(n.value_or(1) >= 1, "a transform needs at least one point");
  return fftn<Way, Side>(call, self, Integers{n.value_or(-1)}, Integers{dim}, norm);
}

template <Direction Way, RealSide Side>
void define_transform(Registry& registry, std::string_view one_dim, std::string_view any_dims) {
  define(registry, one_dim, "self n dim norm", fft<Way, Side>);
  define(registry, any_dims, "self s dim norm", fftn<Way, Side>);
}

/// The kernels have no documentation, and are only given what the public operators have checked.
Fourier plan_kernel(const Tensor& self, const Integers& dims, std::int64_t normalization,
                    Direction direction, RealSide real_side) {
  if (dims.empty() || normalization < 0 || normalization > 2) {
    leave_unspecified(Exemption::UndocumentedCall);
  }
  if (real_side == RealSide::Input ? !is_floating(self.dtype) : !is_complex(self.dtype)) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  Fourier fourier{direction, real_side, static_cast<Fourier::Divisor>(normalization), {}};
  for (const std::int64_t dim : dims) {
    const bool is_checked = 0 <= dim && dim < self.rank() && std::ranges::count(dims, dim) == 1;
    if (!is_checked) leave_unspecified(Exemption::UndocumentedCall);
    fourier.axes.push_back({static_cast<int>(dim), self.shape[dim]});
  }
  return fourier;
}

ExpectedTensor fft_c2c(Call& call, const Tensor& self, const Integers& dim,
                       std::int64_t normalization, bool forward) {
  const Direction direction = forward ? Direction::Forward : Direction::Inverse;
  return fourier_transform(call, self,
                           plan_kernel(self, dim, normalization, direction, RealSide::Neither));
}

ExpectedTensor fft_r2c(Call& call, const Tensor& self, const Integers& dim,
                       std::int64_t normalization, bool onesided) {
  Fourier fourier = plan_kernel(self, dim, normalization, Direction::Forward, RealSide::Input);
  if (!onesided) fourier.real_side = RealSide::Neither;
  return fourier_transform(call, self, fourier);
}

ExpectedTensor fft_c2r(Call& call, const Tensor& self, const Integers& dim,
                       std::int64_t normalization, std::int64_t last_dim_size) {
  Fourier fourier = plan_kernel(self, dim, normalization, Direction::Inverse, RealSide::Output);
  std::int64_t& points = fourier.axes.back().points;
  if (points != (last_dim_size / 2) + 1) leave_unspecified(Exemption::UndocumentedCall);
  points = last_dim_size;
  return fourier_transform(call, self, fourier);
}

/// The frequencies from the middle on are negative, unless only half are wanted.
template <bool IsHalf>
ExpectedTensor fftfreq(Call& call, std::int64_t n, double d, std::optional<DType> wanted) {
  require(n >= 0, "a size is negative");
  const DType dtype = wanted.value_or(kDefaultFloat);
  require(!is_integral(dtype), "the dtype is not of floats");
  if (is_complex(dtype)) call.may_reject(Exemption::UndefinedForDType);
  const double spacing = 1 / (static_cast<double>(n) * d);
  return call.compute(
      allocate(dtype, {IsHalf ? (n / 2) + 1 : n}), ATENFUZZ_KERNEL(const Index& at) {
        const auto cycles = static_cast<double>(IsHalf || 2 * at[0] < n ? at[0] : at[0] - n);
        return convert(exact(DType::Float64, cycles), dtype) *
               (std::isfinite(spacing) ? rounded(dtype, spacing, 0, 2) : exact(dtype, spacing));
      });
}

}  // namespace

void define_fft(Registry& registry) {
  define_transform<Direction::Forward, RealSide::Neither>(registry, "fft_fft", "fft_fftn");
  define_transform<Direction::Inverse, RealSide::Neither>(registry, "fft_ifft", "fft_ifftn");
  define_transform<Direction::Forward, RealSide::Input>(registry, "fft_rfft", "fft_rfftn");
  define_transform<Direction::Inverse, RealSide::Input>(registry, "fft_ihfft", "fft_ihfftn");
  define_transform<Direction::Forward, RealSide::Output>(registry, "fft_hfft", "fft_hfftn");
  define_transform<Direction::Inverse, RealSide::Output>(registry, "fft_irfft", "fft_irfftn");
  define(registry, "_fft_c2c", "self dim normalization forward", fft_c2c);
  define(registry, "_fft_r2c", "self dim normalization onesided", fft_r2c);
  define(registry, "_fft_c2r", "self dim normalization last_dim_size", fft_c2r);
  define(registry, "fft_fftfreq", "n d dtype", fftfreq<false>, Writes::Factory);
  define(registry, "fft_rfftfreq", "n d dtype", fftfreq<true>, Writes::Factory);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
