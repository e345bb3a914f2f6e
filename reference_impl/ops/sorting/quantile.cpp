// quantile and nanquantile.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "reference_impl/ops/sorting/ranking.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

enum class Interpolation : std::uint8_t { Linear, Lower, Higher, Midpoint, Nearest };

Interpolation interpolation_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames = {"linear", "lower", "higher", "midpoint",
                                                      "nearest"};
  const auto* found = std::ranges::find(kNames, name);
  require(found != kNames.end(), "interpolation is unknown");
  return static_cast<Interpolation>(found - kNames.begin());
}

/// The value at a rank that need not be whole.
ATENFUZZ_OUT_OF_LINE Element interpolate(const RankedSlice& sorted, double rank,
                                         Interpolation how) {
  const Element a = sorted[static_cast<std::int64_t>(std::floor(rank))];
  const Element b = sorted[static_cast<std::int64_t>(std::ceil(rank))];
  if (how == Interpolation::Lower) return a;
  if (how == Interpolation::Higher) return b;
  if (how == Interpolation::Nearest) return std::rint(rank) < rank ? a : b;
  // The documented a + (b - a) * fraction, whose fraction is above zero here.
  if (a.is_finite() && b.real() == HUGE_VAL) return b;
  if (!a.is_finite() || !b.is_finite()) return unspecified(a.dtype, Exemption::EvaluationOrder);
  const Element one = whole(a.dtype, 1);
  const Element fraction =
      exact(a.dtype, how == Interpolation::Midpoint ? 0.5 : rank - std::floor(rank));
  return either(a + ((b - a) * fraction), b - ((b - a) * (one - fraction)));
}

ATENFUZZ_HOST_DEVICE Element quantile_of(const RankedSlice& sorted, double q, Interpolation how,
                                         bool skips_nan) {
  const DType dtype = sorted.slice.dtype;
  const std::int64_t count = sorted.numbers();
  if (count == 0 || (!skips_nan && count < sorted.size())) return exact(dtype, NAN);
  const auto last = static_cast<double>(count - 1);
  const double rank = q * last;
  // The rank is computed in the dtype, and rounding it may carry it over a whole number.
  const bool is_exact =
      nearest(dtype, q) == q && nearest(dtype, rank) == rank && std::fma(q, last, -rank) == 0;
  const double slack = is_exact ? 0 : 2 * epsilon(dtype) * (rank + smallest_normal(dtype));
  return either(interpolate(sorted, rank, how),
                either(interpolate(sorted, std::fmax(rank - slack, 0), how),
                       interpolate(sorted, std::fmin(rank + slack, last), how), Exemption::AtAJump),
                Exemption::AtAJump);
}

ExpectedTensor quantiles(Call& call, const Tensor& self, const Operand& q,
                         std::optional<std::int64_t> dim, bool keepdim, Interpolation how,
                         bool skips_nan) {
  require(q.shape.size() <= 1, "q has more than one dimension");
  if (!is_floating(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  // ATen's quantile_checks has both of these.
  require(q.is_number() || q.dtype == self.dtype, "q and self differ in dtype");
  require(self.numel() > 0, "self has no elements");
  if (item_size(self.dtype) < 4) call.may_reject(Exemption::UndefinedForDType);
  const Ranking ranking(call, self,
                        dim ? DimSet().set(wrap_dim(*dim, self.rank())) : DimSet().set(), keepdim);

  Shape shape = ranking.shape();
  const std::int64_t count = numel(q.shape);
  shape.insert(shape.begin(), q.shape.begin(), q.shape.end());
  ExpectedTensor output = allocate(self.dtype, shape, ranking.length());
  if (count > kMaxElements) decline("the call is too much work");
  for (std::int64_t i = 0; i < count; ++i) {
    const double fraction = q.host_view().flat(i).real();
    require(0 <= fraction && fraction <= 1, "q is not between 0 and 1");
  }
  const IndexSpace space(shape);
  const RankedSlices ranked = ranking.ranked();
  const View fractions = call.view(q);
  return call.compute(
      std::move(output), ATENFUZZ_KERNEL(const Index& at) {
        const IndexSpace& slices = ranked.slices.kept;
        const std::int64_t position = space.position(at);
        return quantile_of(ranked[slices.index(position % slices.count())],
                           fractions.flat(position / slices.count()).real(), how, skips_nan);
      });
}

/// `Q` is a tensor or a double.
template <class Q, bool SkipsNan>
ExpectedTensor quantile(Call& call, const Tensor& self, const Q& q, std::optional<std::int64_t> dim,
                        bool keepdim, const std::optional<std::string>& interpolation) {
  const Value fractions = q;
  return quantiles(call, self, Operand(fractions), dim, keepdim,
                   interpolation_named(interpolation.value_or("linear")), SkipsNan);
}

}  // namespace

void define_quantile(Registry& registry) {
  constexpr std::string_view kParameters = "self q dim keepdim interpolation";
  define(registry, "quantile", kParameters, quantile<Tensor, false>);
  define(registry, "quantile", kParameters, quantile<double, false>);
  define(registry, "nanquantile", kParameters, quantile<Tensor, true>);
  define(registry, "nanquantile", kParameters, quantile<double, true>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
