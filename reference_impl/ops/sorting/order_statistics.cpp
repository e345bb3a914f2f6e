// One element of each sorted line, and where it is: kthvalue, median, nanmedian and mode.
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>

#include "reference_impl/ops/sorting/ranking.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

struct OrderStatistic {
  enum class Kind : std::uint8_t { Kth, Median, NanMedian, Mode };

  /// A rank in a sorted slice.
  struct Choice {
    std::int64_t rank;
    bool is_unique = true;  // no other value would do
  };

  Kind kind;
  std::int64_t k = 0;

  ATENFUZZ_OUT_OF_LINE Choice choose(const RankedSlice& sorted) const {
    if (kind == Kind::Kth) return {k - 1};
    if (kind == Kind::Mode) return longest_run(sorted);
    const std::int64_t numbers = sorted.numbers();
    const bool is_nan = kind == Kind::Median ? numbers < sorted.size() : numbers == 0;
    return {is_nan ? sorted.size() - 1 : (numbers - 1) / 2};
  }

  ATENFUZZ_HOST_DEVICE static Choice longest_run(const RankedSlice& sorted) {
    Choice best{0};
    std::int64_t longest = 1;
    std::int64_t run = 1;
    for (std::int64_t rank = 1; rank < sorted.size(); ++rank) {
      run = sorted[rank] == sorted[rank - 1] ? run + 1 : 1;
      if (run >= longest) best = {rank, run > longest};
      longest = run > longest ? run : longest;
    }
    // Nothing says whether NaNs count as one value, which matters only if there are enough.
    if (sorted.size() - sorted.numbers() >= longest) best.is_unique = false;
    return best;
  }

  ATENFUZZ_HOST_DEVICE Element value(const RankedSlice& sorted) const {
    const DType dtype = sorted.slice.dtype;
    if (sorted.size() == 0) return cast(exact(DType::Float64, NAN), dtype);
    const Choice choice = choose(sorted);
    return choice.is_unique ? sorted[choice.rank] : tied(dtype);
  }

  ATENFUZZ_HOST_DEVICE Element index(const RankedSlice& sorted) const {
    const Choice choice = choose(sorted);
    return choice.is_unique ? sorted.index(choice.rank) : tied(DType::Int64);
  }
};

using Statistic = OrderStatistic::Kind;

std::string_view is_most_frequent(const ReturnedIndex& returned) {
  const Line& line = returned.line;
  const auto frequency = [&line](const Element& value) {
    std::int64_t count = 0;
    for (std::int64_t i = 0; i < line.size; ++i) count += same_value(line[i], value) ? 1 : 0;
    return count;
  };
  const std::int64_t own = frequency(line[returned.index]);
  for (std::int64_t i = 0; i < line.size; ++i) {
    if (!line[i].is_nan() && frequency(line[i]) > own) return "another value is more frequent";
  }
  return {};
}

ExpectedTensor statistic_values(Call& call, const Ranking& ranking, OrderStatistic statistic) {
  const RankedSlices ranked = ranking.ranked();
  return call.compute(
      allocate(ranked.slices.kept.dtype, ranking.shape(), ranking.length()),
      ATENFUZZ_KERNEL(const Index& at) { return statistic.value(ranked[at]); });
}

Outputs statistic_along(Call& call, const Tensor& self, std::int64_t dim, bool keepdim,
                        OrderStatistic statistic) {
  const int axis = wrap_dim(dim, self.rank());
  const Ranking ranking(call, self, DimSet().set(axis), keepdim);
  require(ranking.length() > 0, "a reduced dimension is empty, and there is no identity");
  const bool is_mode = statistic.kind == Statistic::Mode;
  if (is_mode && self.numel() * ranking.length() > kMaxWork) decline("the call is too much work");
  const RankedSlices ranked = ranking.ranked();
  ExpectedTensor values = statistic_values(call, ranking, statistic);
  ExpectedTensor indices = call.compute(
      allocate(DType::Int64, ranking.shape()),
      ATENFUZZ_KERNEL(const Index& at) { return statistic.index(ranked[at]); });
  return values_with_indices(self, axis, std::move(values), std::move(indices),
                             is_mode ? is_most_frequent : nullptr);
}

Outputs kthvalue(Call& call, const Tensor& self, std::int64_t k, std::int64_t dim, bool keepdim) {
  require(1 <= k && k <= at_least_1d(self.shape)[wrap_dim(dim, self.rank())], "k is out of range");
  return statistic_along(call, self, dim, keepdim, {Statistic::Kth, k});
}

template <Statistic Which>
Outputs along_dim(Call& call, const Tensor& self, std::int64_t dim, bool keepdim) {
  return statistic_along(call, self, dim, keepdim, {Which});
}

/// The median of nothing is NaN, as in NumPy.
template <Statistic Which>
ExpectedTensor of_all(Call& call, const Tensor& self) {
  return statistic_values(call, Ranking(call, self, DimSet().set(), false), {Which});
}

}  // namespace

void define_order_statistics(Registry& registry) {
  define(registry, "kthvalue", "self k dim keepdim", kthvalue);
  define(registry, "median", "self", of_all<Statistic::Median>);
  define(registry, "median", "self dim keepdim", along_dim<Statistic::Median>);
  define(registry, "nanmedian", "self", of_all<Statistic::NanMedian>);
  define(registry, "nanmedian", "self dim keepdim", along_dim<Statistic::NanMedian>);
  define(registry, "mode", "self dim keepdim", along_dim<Statistic::Mode>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
