#include "reference_impl/ops/fft/transform.hpp"

#include <algorithm>
#include <numbers>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/promotion.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

struct FourierSum {
  View input;
  IndexSpace terms;  // of size one along the dimensions that are not transformed
  Index points;      // zero along those
  int halved;        // the dimension of which half is given, or -1
  double turn;       // 2π, with the sign of the direction
  double count;      // of points in all
  double scale;
  DType dtype;

  ATENFUZZ_HOST_DEVICE Element operator()(const Index& at) const {
    Complex sum;
    double magnitude = 0;
    Index term{};
    for (std::int64_t left = terms.count(); left > 0; --left, terms.advance(term)) {
      Index from = at;
      double turns = 0;
      for (int dim = 0; dim < input.rank; ++dim) {
        if (points[dim] == 0) continue;
        from[dim] = term[dim];
        turns += static_cast<double>(term[dim] * at[dim] % points[dim]) /
                 static_cast<double>(points[dim]);
      }
      const Complex value = unrounded(input[from], DType::Complex128).complex();
      if (!is_finite(value)) return unspecified(dtype, Exemption::ComplexNonFinite);
      // A term and its mirror image are conjugates, so together they are twice its real part.
      const double weight = halved >= 0 && 2 * term[halved] % points[halved] != 0 ? 2 : 1;
      sum = sum + (weight * value * unit_circle(turn * (turns - std::rint(turns))));
      magnitude += weight * modulus(value);
    }
    // A real transform may double a partial sum before it halves it.
    if (2 * magnitude > float_format(dtype).largest) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    if (halved >= 0) sum.imag = 0;
    const double error =
        (count + 16) * epsilon(dtype) * (magnitude + (count * smallest_normal(dtype)));
    return rounded(dtype, scale * sum, scale * error, 2);
  }
};

}  // namespace

ExpectedTensor fourier_transform(Call& call, const Tensor& self, const Fourier& fourier) {
  using enum Fourier::RealSide;
  Shape shape = self.shape;
  Shape terms(shape.size(), 1);
  Index points{};
  std::int64_t points_in_all = 1;
  for (const auto& [dim, size] : fourier.axes) {
    require(size >= 1, "a transform needs at least one point");
    const bool is_last = dim == fourier.axes.back().dim;
    const std::int64_t half = (size / 2) + 1;
    shape[dim] = is_last && fourier.real_side == Input ? half : size;
    terms[dim] = std::min(self.shape[dim], is_last && fourier.real_side == Output ? half : size);
    points[dim] = size;
    points_in_all = numel(Shape{points_in_all, size});
  }
  const DType precision = is_integral(self.dtype) ? kDefaultFloat : real_dtype(self.dtype);
  if (item_size(precision) < 4) decline("the reference has no half-precision transforms");
  const auto count = static_cast<double>(points_in_all);
  const double divisor = fourier.divisor == Fourier::Divisor::Points         ? count
                         : fourier.divisor == Fourier::Divisor::RootOfPoints ? sqrt(count)
                                                                             : 1;
  const FourierSum sum{
      .input = call.view(self),
      .terms = IndexSpace(terms),
      .points = points,
      .halved = fourier.real_side == Output ? fourier.axes.back().dim : -1,
      .turn = (fourier.direction == Fourier::Direction::Forward ? -2 : 2) * std::numbers::pi,
      .count = count,
      .scale = 1 / divisor,
      .dtype = fourier.real_side == Output ? precision : complex_dtype(precision)};
  return call.compute(allocate(sum.dtype, shape, points_in_all), sum);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
