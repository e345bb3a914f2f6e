// Counting the elements in each bin: bincount and histc.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The least and the greatest element of a tensor that has some, or NaNs.
std::pair<Element, Element> value_range(const Tensor& self) {
  if (self.numel() > kMaxWork) decline("the call is too much work");
  const View input = Operand(self).host_view();
  std::pair range(input.flat(0), input.flat(0));
  for (std::int64_t i = 1; i < input.count(); ++i) {
    range = {minimum(range.first, input.flat(i)), maximum(range.second, input.flat(i))};
  }
  return range;
}

ExpectedTensor bincount(Call& call, const Tensor& self, const std::optional<Tensor>& weights,
                        std::int64_t minlength) {
  require(self.rank() == 1, "self is not a vector");
  require(category(self.dtype) == Category::Integer, "self does not hold integers");
  require(minlength >= 0, "minlength is negative");
  if (weights && weights->shape != self.shape) {
    require(self.numel() == 0, "weights and self differ in shape");
    call.may_reject(Exemption::UnusedArgument);
  }
  if (weights && is_complex(weights->dtype)) leave_unspecified(Exemption::UndefinedForDType);
  std::int64_t bins = minlength;
  if (self.numel() > 0) {
    const auto [least, greatest] = value_range(self);
    require(!least.is_negative(), "an element is negative");
    bins = std::max(bins, std::min(greatest.integer(), kMaxElements) + 1);
  }
  // As in NumPy, weights are summed in float64. ATen's SummaryOps.cpp excepts float32 by name.
  const DType dtype = !weights                           ? DType::Int64
                      : weights->dtype == DType::Float32 ? DType::Float32
                                                         : DType::Float64;
  const bool is_weighted = weights.has_value();
  const Line values = call.view(self).line({}, 0);
  const Line amounts = call.view(weights ? *weights : self).line({}, 0);
  return call.compute(
      allocate(dtype, {bins}, values.size), ATENFUZZ_KERNEL(const Index& at) {
        Sum sum(dtype);
        for (std::int64_t i = 0; i < values.size; ++i) {
          if (values[i].integer() != at[0]) continue;
          sum.include(is_weighted ? convert(amounts[i], dtype) : whole(dtype, 1));
        }
        return sum.result();
      });
}

/// Bins of equal width. Each holds its lower edge, and the last one its upper edge too.
struct EqualBins {
  double low;
  double high;
  std::int64_t count;
  DType dtype;

  /// The bin of a number that is moved by `slack`: -1 below them all, and `count` above.
  ATENFUZZ_HOST_DEVICE std::int64_t bin_of(double x, double slack) const {
    // An end that the dtype holds is compared with exactly. Any other may be rounded first.
    if (x + (nearest(dtype, low) == low ? 0 : slack) < low) return -1;
    if (x + (nearest(dtype, high) == high ? 0 : slack) > high) return count;
    const auto bins = static_cast<double>(count);
    return static_cast<std::int64_t>(
        std::fmin(std::fmax((x + slack - low) * bins / (high - low), 0), bins - 1));
  }

  /// Whether the edges are whole numbers, so small that nothing about a whole element is rounded.
  ATENFUZZ_HOST_DEVICE bool has_whole_edges() const {
    const auto bins = static_cast<double>(count);
    return low == std::floor(low) && std::fmod(high - low, bins) == 0 &&
           (std::fabs(low) + std::fabs(high)) * bins * epsilon(dtype) < 1;
  }

  /// An element that is within rounding of an edge may be counted on either side of it.
  ATENFUZZ_HOST_DEVICE Element population(const View& input, std::int64_t bin) const {
    const double slack =
        4 * epsilon(dtype) * (std::fabs(low) + std::fabs(high) + smallest_normal(dtype));
    const bool is_whole = has_whole_edges();
    double least = 0;
    double most = 0;
    for (std::int64_t i = 0; i < input.count(); ++i) {
      const double x = input.flat(i).real();
      if (!std::isfinite(x)) continue;
      const double play = is_whole && x == std::floor(x) ? 0 : slack;
      const std::int64_t first = bin_of(x, -play);
      const std::int64_t last = bin_of(x, play);
      least += first == bin && last == bin ? 1 : 0;
      most += first <= bin && bin <= last ? 1 : 0;
    }
    const double middle = (least + most) / 2;
    // Past this, the dtype does not hold every count.
    if (most * epsilon(dtype) > 2) return rounded(dtype, middle, most - middle, 1);
    return {{0, middle, 0}, most - middle, dtype};
  }
};

ExpectedTensor histc(Call& call, const Tensor& self, std::int64_t bins, const Scalar& min,
                     const Scalar& max) {
  require(bins > 0, "bins is not positive");
  if (!is_floating(self.dtype) || is_complex(min.dtype) || is_complex(max.dtype)) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  double low = unrounded(min.item(), DType::Float64).real();
  double high = unrounded(max.item(), DType::Float64).real();
  // The documentation names two zeros, and histc_select_outer_bin_edges any equal limits.
  if (low == high && self.numel() > 0) {
    const auto [least, greatest] = value_range(self);
    if (least.is_nan()) leave_unspecified(Exemption::NanOrder);
    low = least.real();
    high = greatest.real();
  }
  if (low == high) {
    --low;
    ++high;
  }
  require(std::isfinite(low) && std::isfinite(high), "the range is not finite");
  const double reach = (std::fabs(low) + std::fabs(high)) * static_cast<double>(bins);
  if (reach > float_format(accumulator_dtype(self.dtype)).largest) {
    leave_unspecified(Exemption::IntermediateOverflow);
  }
  if (nearest(self.dtype, low) == nearest(self.dtype, high)) {
    leave_unspecified(Exemption::OperandPrecision);
  }
  require(low < high, "min is above max");
  const EqualBins edges{low, high, bins, self.dtype};
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, {bins}, self.numel()),
      ATENFUZZ_KERNEL(const Index& at) { return edges.population(input, at[0]); });
}

}  // namespace

void define_histogram(Registry& registry) {
  define(registry, "bincount", "self weights minlength", bincount);
  define(registry, "histc", "self bins min max", histc);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
