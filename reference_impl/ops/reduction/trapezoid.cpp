// Integration by the trapezoidal rule: trapezoid and cumulative_trapezoid.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Samples along a dimension, at the points `x` or else `dx` apart.
struct Samples {
  Shape shape;
  int axis;
  View y;
  View x;
  std::optional<Element> dx;
};

DType integral_dtype(DType samples) { return is_integral(samples) ? kDefaultFloat : samples; }

/// The area over the first `count` intervals. Each sample is a term of its own, so the bound holds
/// also for the formula that sums them all and takes half of each end away.
ATENFUZZ_OUT_OF_LINE Element area(const Line& y, const Line& x, const Element* dx,
                                  std::int64_t count, DType dtype) {
  const Element half = exact(dtype, 0.5);
  Sum sum(dtype);
  double widest = 1;
  for (std::int64_t i = 0; i < count; ++i) {
    const Element width = dx != nullptr ? *dx : convert(x[i + 1] - x[i], dtype);
    if (!width.is_finite()) return unspecified(dtype, Exemption::EvaluationOrder);
    const bool wraps = dx == nullptr && x.dtype == DType::UInt8 && x[i + 1] < x[i];
    widest = wraps ? HUGE_VAL : std::max(widest, width.magnitude());
    for (Element sample : {y[i], y[i + 1]}) {
      // Two samples may be added before they are promoted.
      if (!is_integral(y.dtype)) sample.error = epsilon(y.dtype) * sample.magnitude();
      sum.include(width * (half * convert(sample, dtype)));
    }
  }
  double heights = 0;
  for (std::int64_t i = 0; i <= count && i < y.size; ++i) {
    if (!y[i].is_finite()) return unspecified(dtype, Exemption::EvaluationOrder);
    heights += unrounded(y[i], dtype).magnitude();
  }
  // The halving may come last, and integers may be kept until then.
  const double largest = is_integral(y.dtype) ? static_cast<double>(integer_range(y.dtype).highest)
                                              : float_format(y.dtype).largest;
  const bool is_in_range = 2 * std::max(heights, 1.0) * widest <= largest;
  return is_in_range ? sum.result() : unspecified(dtype, Exemption::IntermediateOverflow);
}

ExpectedTensor integrate(Call& call, const Samples& samples, bool is_cumulative) {
  const int axis = samples.axis;
  const View y = samples.y;
  const View x = samples.x;
  const bool is_even = samples.dx.has_value();
  const Element dx = samples.dx.value_or(Element());
  const DType dtype = integral_dtype(promote_types(y.dtype, x.dtype));
  const std::int64_t intervals = std::max<std::int64_t>(samples.shape[axis] - 1, 0);
  Shape shape = samples.shape;
  shape[axis] = is_cumulative ? intervals : 1;
  ExpectedTensor output = call.compute(
      allocate(dtype, shape, 4 * intervals), ATENFUZZ_KERNEL(const Index& at) {
        return area(y.line(at, axis), x.line(at, axis), is_even ? &dx : nullptr,
                    is_cumulative ? at[axis] + 1 : intervals, dtype);
      });
  if (!is_cumulative) output.shape.erase(output.shape.begin() + axis);
  return output;
}

/// No samples have no area, whatever points they are given.
ExpectedTensor without_points(Call& call, const Tensor& y, int axis, bool is_cumulative) {
  call.may_reject(Exemption::UnusedArgument);
  const View heights = call.view(y);
  return integrate(call, {y.shape, axis, heights, heights}, is_cumulative);
}

int sample_axis(const Tensor& y, std::int64_t dim) {
  require(y.rank() > 0, "y is zero-dim");
  if (y.dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  return wrap_dim(dim, y.rank());
}

template <bool IsCumulative>
ExpectedTensor at_points(Call& call, const Tensor& y, const Tensor& x, std::int64_t dim) {
  const int axis = sample_axis(y, dim);
  if (x.dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  if (x.dtype != y.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  // 1.9 documents no broadcasting of x.
  if (x.rank() != 1 && x.rank() != y.rank() && call.release() < Release{1, 11}) {
    call.may_reject(Exemption::UndocumentedCall);
  }
  View points = call.view(x);
  while (points.rank < y.rank()) {
    points = points.unsqueeze(x.rank() == 1 && points.rank > axis ? points.rank : 0);
  }
  if (points.rank > y.rank() || points.sizes[axis] != y.shape[axis]) {
    // The documentation lets the intervals broadcast, without saying how dim then counts.
    if (x.rank() == 1 && y.shape[axis] == 0) return without_points(call, y, axis, IsCumulative);
    require(x.rank() != 1, "x does not have one point for each sample");
    leave_unspecified(Exemption::UndocumentedCall);
  }
  const std::optional<Shape> shape = broadcast(y.shape, Sizes(points.sizes).first(points.rank));
  if (!shape && y.shape[axis] == 0) return without_points(call, y, axis, IsCumulative);
  require(shape.has_value(), "the shapes do not broadcast");
  return integrate(call,
                   {*shape, axis, call.view(y).broadcast_to(*shape), points.broadcast_to(*shape)},
                   IsCumulative);
}

template <bool IsCumulative>
ExpectedTensor evenly_spaced(Call& call, const Tensor& y, const Scalar& dx, std::int64_t dim) {
  const int axis = sample_axis(y, dim);
  if (dx.dtype == DType::Bool || is_complex(dx.dtype)) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  if (!cast(dx.item(), integral_dtype(y.dtype)).is_finite()) {
    leave_unspecified(Exemption::EvaluationOrder);
  }
  const View heights = call.view(y);
  return integrate(call,
                   {y.shape, axis, heights, heights, convert(dx.item(), integral_dtype(y.dtype))},
                   IsCumulative);
}

ExpectedTensor trapz(Call& call, const Tensor& y, double dx, std::int64_t dim) {
  const Value spacing = dx;
  return evenly_spaced<false>(call, y, Scalar(spacing), dim);
}

}  // namespace

void define_trapezoid(Registry& registry) {
  define(registry, "trapezoid", "y x dim", at_points<false>);
  define(registry, "trapezoid", "y dx dim", evenly_spaced<false>);
  define(registry, "trapezoid", "y dx dim", trapz);
  define(registry, "cumulative_trapezoid", "y x dim", at_points<true>);
  define(registry, "cumulative_trapezoid", "y dx dim", evenly_spaced<true>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
