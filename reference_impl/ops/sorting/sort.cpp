// sort, argsort, msort and topk. Unless a sort is stable, equal elements may come in any order.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "reference_impl/ops/sorting/ranking.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The first `count` elements of each line along `axis`, in an order.
struct SortedPrefix {
  int axis;
  std::int64_t count;
  bool descending;
  bool is_stable = false;
  bool is_sorted = true;
};

/// The rule that one line of indices breaks, or nothing.
std::string_view check_line_order(const SortedPrefix& prefix, const Line& line,
                                  const Line& indices) {
  std::vector<bool> is_used(line.size);
  Element last;
  for (std::int64_t i = 0; i < indices.size; ++i) {
    const std::int64_t index = indices[i].integer();
    if (index < 0 || index >= line.size) return "an index is out of range";
    if (is_used[index]) return "an index is repeated";
    is_used[index] = true;
    if (i == 0 || !sorts_before(line[index], last, prefix.descending)) {
      last = line[index];
    } else if (prefix.is_sorted) {
      return "the indices do not put the elements in order";
    }
  }
  for (std::int64_t i = 0; i < line.size; ++i) {
    if (!is_used[i] && sorts_before(line[i], last, prefix.descending)) {
      return "an element that belongs in the result is left out";
    }
  }
  return {};
}

std::optional<Violation> check_order(const SortedPrefix& prefix, const View& input,
                                     const View& indices) {
  for (std::int64_t position = 0; position < indices.count(); ++position) {
    const Index at = indices.index(position);
    if (at[prefix.axis] > 0) continue;
    const std::string_view broken =
        check_line_order(prefix, input.line(at, prefix.axis), indices.line(at, prefix.axis));
    if (!broken.empty()) return violation_at(broken, position);
  }
  return std::nullopt;
}

/// The values and the indices of those elements.
Outputs sorted_prefix(Call& call, const Tensor& self, const SortedPrefix& prefix) {
  const int axis = prefix.axis;
  const Ranking ranking(call, self, DimSet().set(axis), true, prefix.descending);
  const RankedSlices lines = ranking.ranked();
  Shape shape = self.shape;
  if (self.rank() > 0) shape[axis] = prefix.count;
  const bool is_ordered = prefix.is_sorted || prefix.count == 1;
  ExpectedTensor values = call.compute(
      allocate(self.dtype, shape), ATENFUZZ_KERNEL(const Index& at) {
        const Element value = lines.through(at, axis)[at[axis]];
        return is_ordered ? value : tied(value.dtype);
      });
  ExpectedTensor indices = call.compute(
      allocate(DType::Int64, shape), ATENFUZZ_KERNEL(const Index& at) {
        const RankedSlice line = lines.through(at, axis);
        if (prefix.is_stable) return whole(DType::Int64, line.order[at[axis]]);
        return is_ordered ? line.index(at[axis]) : tied(DType::Int64);
      });
  Outputs outputs = values_with_indices(self, axis, std::move(values), std::move(indices));
  outputs.check = [prefix, input = Operand(self).host_view(),
                   check_values = std::move(outputs.check)](std::span<const Tensor> actual) {
    const auto violation = check_order(prefix, input, Operand(actual.back()).host_view());
    return violation || actual.size() == 1 ? violation : check_values(actual);
  };
  return outputs;
}

Outputs sort(Call& call, const Tensor& self, bool stable, std::int64_t dim, bool descending) {
  const int axis = wrap_dim(dim, self.rank());
  return sorted_prefix(call, self, {axis, at_least_1d(self.shape)[axis], descending, stable});
}

Outputs argsort(Call& call, const Tensor& self, bool stable, std::int64_t dim, bool descending) {
  Outputs outputs = sort(call, self, stable, dim, descending);
  outputs.tensors.erase(outputs.tensors.begin());
  return outputs;
}

ExpectedTensor msort(Call& call, const Tensor& self) {
  return std::move(sort(call, self, true, 0, false).tensors.front());
}

Outputs topk(Call& call, const Tensor& self, std::int64_t k, std::int64_t dim, bool largest,
             bool sorted) {
  const int axis = wrap_dim(dim, self.rank());
  require(0 <= k && k <= at_least_1d(self.shape)[axis], "k is out of range");
  // A result has the rank of self, but only a vector can hold nothing.
  if (self.rank() == 0 && k == 0) {
    call.may_reject(Exemption::UndocumentedCall);
    return outputs_of(allocate(self.dtype, {0}), allocate(DType::Int64, {0}));
  }
  if (self.dtype == DType::Bool) call.may_reject(Exemption::UndefinedForDType);
  return sorted_prefix(call, self, {axis, k, largest, false, sorted});
}

}  // namespace

void define_sort(Registry& registry) {
  define(registry, "sort", "self stable dim descending", sort);
  define(registry, "argsort", "self stable dim descending", argsort);
  define(registry, "msort", "self", msort);
  define(registry, "topk", "self k dim largest sorted", topk);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
