// Histograms with edges, weights and densities, in one dimension or several. Where the
// documentation is silent, the rules are those of NumPy and of the checks in ATen's Histogram.cpp.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/composite.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

using BinEdges = std::vector<Element>;
using OptionalRange = std::optional<Reals>;
using OptionalWeight = std::optional<Tensor>;

/// The ends are exact, and so is the rest if no step of working it out rounds.
BinEdges even_edges(double low, double high, std::int64_t count, DType dtype) {
  require(count > 0, "bins is not positive");
  require(std::isfinite(low) && std::isfinite(high), "the range is not finite");
  require(low <= high, "the range is reversed");
  if (count > kMaxElements) decline("an output has too many elements");
  if (low == high) {
    low -= 0.5;
    high += 0.5;
  }
  const double reach = std::fabs(low) + std::fabs(high) + smallest_normal(dtype);
  if (reach * static_cast<double>(count) > float_format(dtype).largest) {
    leave_unspecified(Exemption::IntermediateOverflow);
  }
  const double step = (high - low) / static_cast<double>(count);
  const double unit = std::ldexp(epsilon(dtype), std::ilogb(reach));
  const bool is_exact = std::fmod(low, unit) == 0 && std::fmod(step, unit) == 0 &&
                        low + (step * static_cast<double>(count)) == high;
  BinEdges edges;
  for (std::int64_t i = 0; i <= count; ++i) {
    edges.push_back(
        {{0, low + (step * static_cast<double>(i)), 0}, is_exact ? 0 : 8 * unit, dtype});
  }
  edges.front() = convert(exact(DType::Float64, low), dtype);
  edges.back() = convert(exact(DType::Float64, high), dtype);
  return edges;
}

/// The points have their coordinates last. Without a range, the bins span them, or else 0 to 1.
std::vector<BinEdges> edges_for(Call& /*call*/, const Tensor& points, const Integers& bins,
                                const OptionalRange& range) {
  require(std::ssize(bins) == points.shape.back(), "bins does not suit the points");
  require(!range || range->size() == 2 * bins.size(), "range does not suit the points");
  std::vector<BinEdges> all;
  for (std::int64_t dim = 0; dim < std::ssize(bins); ++dim) {
    const Tensor coordinates = strided::select(points, points.rank() - 1, dim);
    const View x = Operand(coordinates).host_view();
    Element least = x.count() > 0 ? x.flat(0) : whole(x.dtype, 0);
    Element greatest = x.count() > 0 ? x.flat(0) : whole(x.dtype, 1);
    for (std::int64_t i = 1; i < x.count(); ++i) {
      least = minimum(least, x.flat(i));
      greatest = maximum(greatest, x.flat(i));
    }
    all.push_back(even_edges(range ? (*range)[2 * dim] : least.real(),
                             range ? (*range)[(2 * dim) + 1] : greatest.real(), bins[dim],
                             x.dtype));
  }
  return all;
}

std::vector<BinEdges> edges_for(Call& call, const Tensor& points, std::int64_t bins,
                                const OptionalRange& range) {
  return edges_for(call, points, Integers(points.shape.back(), bins), range);
}

std::vector<BinEdges> edges_for(Call& call, const Tensor& points, const Tensors& bins,
                                const OptionalRange& range) {
  require(std::ssize(bins) == points.shape.back(), "bins does not suit the points");
  if (range) call.may_reject(Exemption::UnusedArgument);
  std::vector<BinEdges> all;
  for (const Tensor& given : bins) {
    require(given.rank() == 1 && given.numel() > 0, "the edges are not a vector with elements");
    require(given.dtype == points.dtype, "the edges and self differ in dtype");
    if (given.numel() == 1) call.may_reject(Exemption::DeliberateCheck);
    if (given.numel() > kMaxElements) decline("an output has too many elements");
    const Line line = Operand(given).host_view().line({}, 0);
    BinEdges& edges = all.emplace_back();
    for (std::int64_t i = 0; i < line.size; ++i) {
      if (!(line[std::max<std::int64_t>(i - 1, 0)] <= line[i])) {
        leave_unspecified(Exemption::UnsortedInput);
      }
      edges.push_back(line[i]);
    }
  }
  return all;
}

std::vector<BinEdges> edges_for(Call& call, const Tensor& points, const Tensor& bins,
                                const OptionalRange& range) {
  return edges_for(call, points, Tensors{bins}, range);
}

/// Each bin holds its lower edge, and the last one its upper edge too.
struct BinGrid {
  View points;
  std::optional<View> weights;
  IndexSpace bins;
  std::array<const Element*, kMaxRank> edges;

  /// The weight in the bins from `first` to before `end`. A point that is within rounding of an
  /// edge may fall on either side.
  ATENFUZZ_OUT_OF_LINE Element mass(const Index& first, const Index& end) const {
    Sum sum(points.dtype, Rounding::AtEachStep);
    for (std::int64_t i = 0; i * bins.rank < points.count(); ++i) {
      bool is_sure = true;
      bool is_possible = true;
      for (int dim = 0; dim < bins.rank; ++dim) {
        const double x = points.flat((i * bins.rank) + dim).real();
        const Element& low = edges[dim][first[dim]];
        const Element& high = edges[dim][end[dim]];
        const auto is_inside = [&](double slack) {
          const double top = high.real() + (slack * high.error);
          return x >= low.real() - (slack * low.error) &&
                 (x < top || (x == top && end[dim] == bins.sizes[dim]));
        };
        is_sure = is_sure && is_inside(-1);
        is_possible = is_possible && is_inside(1);
      }
      const Element weight = weights ? weights->flat(i) : whole(points.dtype, 1);
      if (!is_possible) continue;
      if (!is_sure && !weight.is_finite()) return unspecified(points.dtype, Exemption::AtAJump);
      sum.include(is_sure
                      ? weight
                      : Element{{0, weight.real() / 2, 0}, weight.magnitude() / 2, weight.dtype});
    }
    return sum.result();
  }

  ATENFUZZ_HOST_DEVICE Element height(const Index& at, bool is_density) const {
    Index end = at;
    for (int dim = 0; dim < bins.rank; ++dim) ++end[dim];
    Element result = mass(at, end);
    if (is_density) result = result / mass({}, bins.sizes);
    for (int dim = 0; is_density && dim < bins.rank; ++dim) {
      result = result / (edges[dim][end[dim]] - edges[dim][at[dim]]);
    }
    return result;
  }
};

ExpectedTensor bin_heights(Call& call, const Tensor& points, const std::vector<BinEdges>& edges,
                           const OptionalWeight& weight, bool density) {
  if (weight) {
    require(weight->dtype == points.dtype, "weight and self differ in dtype");
    require(std::ranges::equal(weight->shape, Sizes(points.shape).first(points.rank() - 1)) ||
                (points.rank() == 2 && points.shape[0] == 1 && weight->rank() == 0),
            "there is not one weight for each point");
  }
  Shape shape;
  for (const BinEdges& each : edges) shape.push_back(std::ssize(each) - 1);
  ExpectedTensor output = allocate(points.dtype, shape, 2 * points.numel());
  // Neither PyTorch nor NumPy gives points without coordinates a histogram.
  if (shape.empty()) leave_unspecified(Exemption::UndocumentedCall);
  BinGrid grid{.points = call.view(points), .bins = IndexSpace(shape)};
  if (weight) grid.weights = call.view(*weight);
  for (std::size_t dim = 0; dim < edges.size(); ++dim) {
    grid.edges.at(dim) = call.device().input(std::span(edges[dim]));
  }
  return call.compute(
      std::move(output), ATENFUZZ_KERNEL(const Index& at) { return grid.height(at, density); });
}

void append_edges(Outputs& outputs, const std::vector<BinEdges>& all) {
  for (const BinEdges& edges : all) {
    outputs.tensors.push_back(allocate(edges[0].dtype, {std::ssize(edges)}));
    std::ranges::transform(edges, outputs.tensors.back().elements.begin(),
                           [](const Element& edge) { return expect(edge); });
  }
}

void admit_points(const Tensor& points) {
  require(points.rank() >= 2, "self has fewer than two dimensions");
  if (!is_floating(points.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  if (std::max(points.numel(), points.shape.back()) > kMaxElements)
    decline("the call is too much work");
}

template <class Bins>
Outputs histogramdd(Call& call, const Tensor& self, const Bins& bins, const OptionalRange& range,
                    const OptionalWeight& weight, bool density) {
  admit_points(self);
  const std::vector<BinEdges> edges = edges_for(call, self, bins, range);
  Outputs outputs = outputs_of(bin_heights(call, self, edges, weight, density));
  append_edges(outputs, edges);
  return outputs;
}

/// Each element is a point on a line. Weights of another shape may be flattened, as self is.
template <class Bins>
Outputs histogram(Call& call, const Tensor& self, const Bins& bins, const OptionalRange& range,
                  OptionalWeight weight, bool density) {
  if (weight && weight->shape != self.shape) call.may_reject(Exemption::UndocumentedCall);
  if (weight) weight = reshaped(*weight, {weight->numel()});
  return histogramdd(call, reshaped(self, {self.numel(), 1}), bins, range, weight, density);
}

template <class Bins>
ExpectedTensor histogramdd_heights(Call& call, const Tensor& self, const Bins& bins,
                                   const OptionalRange& range, const OptionalWeight& weight,
                                   bool density) {
  return histogramdd(call, self, bins, range, weight, density).tensors[0];
}

Outputs histogramdd_edges(Call& call, const Tensor& self, const Integers& bins,
                          const OptionalRange& range, const OptionalWeight& /*weight*/,
                          bool /*density*/) {
  admit_points(self);
  // It is the histogram that checks them, after this step.
  if (std::ranges::count(bins, 0) > 0) leave_unspecified(Exemption::BrokenAssumption);
  Outputs outputs;
  append_edges(outputs, edges_for(call, self, bins, range));
  return outputs;
}

}  // namespace

void define_histogramdd(Registry& registry) {
  constexpr std::string_view kParameters = "self bins range weight density";
  define(registry, "histogram", kParameters, histogram<std::int64_t>);
  define(registry, "histogram", kParameters, histogram<Tensor>);
  define(registry, "histogramdd", kParameters, histogramdd<std::int64_t>);
  define(registry, "histogramdd", kParameters, histogramdd<Integers>);
  define(registry, "histogramdd", kParameters, histogramdd<Tensors>);
  define(registry, "_histogramdd_from_bin_cts", kParameters, histogramdd_heights<Integers>);
  define(registry, "_histogramdd_from_bin_tensors", kParameters, histogramdd_heights<Tensors>);
  define(registry, "_histogramdd_bin_edges", kParameters, histogramdd_edges);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
