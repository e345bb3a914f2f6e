// The distinct elements or slices of a tensor. Their number is the shape, so the plan finds them.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>

#include "reference_impl/core/auxiliary.hpp"
#include "reference_impl/ops/indexing/selection.hpp"
#include "reference_impl/ops/sorting/ranking.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// What is compared: the slices of a view along a dimension, or else its elements.
class Items {
 public:
  Items(const View& view, std::optional<int> axis) : view_(view), axis_(axis) {
    slice_ = axis ? IndexSpace(view) : IndexSpace();
    if (axis) slice_.sizes[*axis] = 1;
  }

  [[nodiscard]] std::int64_t count() const { return axis_ ? view_.sizes[*axis_] : view_.count(); }

  /// Whether two items look the same, NaNs and all.
  [[nodiscard]] bool are_alike(std::int64_t item, const Items& others, std::int64_t other) const {
    for (std::int64_t i = 0; i < slice_.count(); ++i) {
      if (!same_value(element(item, i), others.element(other, i))) return false;
    }
    return true;
  }

  /// A NaN equals nothing, so an item that holds one is distinct from all the others.
  [[nodiscard]] bool has_nan(std::int64_t item) const {
    for (std::int64_t i = 0; i < slice_.count(); ++i) {
      if (element(item, i).is_nan()) return true;
    }
    return false;
  }

  /// The lexicographic order.
  [[nodiscard]] bool precedes(std::int64_t a, std::int64_t b) const {
    for (std::int64_t i = 0; i < slice_.count(); ++i) {
      if (!same_value(element(a, i), element(b, i))) {
        return sorts_before(element(a, i), element(b, i));
      }
    }
    return false;
  }

 private:
  [[nodiscard]] Element element(std::int64_t item, std::int64_t position) const {
    return axis_ ? view_.line(slice_.index(position), *axis_)[item] : view_.flat(item);
  }

  View view_;
  std::optional<int> axis_;
  IndexSpace slice_;
};

enum class Grouping : std::uint8_t { Consecutive, Sorted, InAnyOrder };

struct UniqueRequest {
  Grouping grouping;
  bool return_inverse;
  bool return_counts;
};

struct Groups {
  Integers firsts;   // for each group, its first item
  Integers counts;   // for each group
  Integers inverse;  // for each item, its group
};

Groups group_items(const Items& items, Grouping grouping) {
  Integers order(items.count());
  std::iota(order.begin(), order.end(), 0);
  if (grouping != Grouping::Consecutive) {
    std::ranges::stable_sort(order, [&](auto a, auto b) { return items.precedes(a, b); });
  }
  Groups groups{.inverse = Integers(order.size())};
  for (const std::int64_t item : order) {
    if (groups.firsts.empty() || items.has_nan(item) ||
        !items.are_alike(item, items, groups.firsts.back())) {
      groups.firsts.push_back(item);
      groups.counts.push_back(0);
    }
    ++groups.counts.back();
    groups.inverse[item] = std::ssize(groups.firsts) - 1;
  }
  return groups;
}

/// Whether the outputs list the groups, in whichever order.
std::optional<Violation> check_groups(const Items& items, const Groups& groups, const Items& listed,
                                      UniqueRequest request, std::span<const Tensor> actual) {
  const auto entry = [actual](std::size_t output, std::int64_t position) {
    return Operand(actual[output]).host_view().flat(position).integer();
  };
  for (std::size_t group = 0; group < groups.firsts.size(); ++group) {
    const std::int64_t first = groups.firsts[group];
    std::int64_t place = 0;
    while (place < listed.count() && !items.are_alike(first, listed, place)) ++place;
    if (place == listed.count()) return violation_at("a value of self is left out", first);
    if (request.return_counts && entry(2, place) != groups.counts[group]) {
      return violation_at("a count is not that of its value", place);
    }
  }
  for (std::int64_t item = 0; request.return_inverse && item < items.count(); ++item) {
    const std::int64_t place = entry(1, item);
    if (place < 0 || place >= listed.count() || !items.are_alike(item, listed, place)) {
      return violation_at("an index does not point at its value", item);
    }
  }
  return std::nullopt;
}

void leave_to_check(ExpectedTensor& output) {
  if (output.is_auxiliary) return;
  std::ranges::fill(output.elements, Expectation{.kind = Expectation::Kind::Checked});
}

Outputs distinct(Call& call, const Tensor& self, std::optional<std::int64_t> dim,
                 UniqueRequest request) {
  require(!dim || self.rank() > 0, "dim is given for a zero-dim tensor");
  const auto axis = dim ? std::optional(wrap_dim(*dim, self.rank())) : std::nullopt;
  // ATen's Unique.cpp has checks against an empty dimension other than dim.
  require(!axis || std::ranges::count(self.shape, 0) == (self.shape[*axis] == 0 ? 1 : 0),
          "a dimension other than dim is empty");
  if (is_complex(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const View input = Operand(self).host_view();
  const Items items(input, axis);
  if (std::max(items.count(), self.numel()) > kMaxElements) decline("the call is too much work");
  const Groups groups = group_items(items, request.grouping);
  const std::int64_t count = std::ssize(groups.firsts);

  const auto integers_if = [&call](bool is_wanted, const Shape& shape, Sizes values) {
    return is_wanted ? integer_output(call, shape, values) : auxiliary_output(DType::Int64);
  };
  Outputs outputs = outputs_of(
      read_selected(call, input,
                    axis ? slices_along(self.shape, *axis, groups.firsts)
                         : Selection{{count}, groups.firsts}),
      integers_if(request.return_inverse, axis ? Shape{items.count()} : self.shape, groups.inverse),
      integers_if(request.return_counts, {count}, groups.counts));

  if (request.grouping == Grouping::Consecutive) return outputs;
  const bool is_sorted = request.grouping == Grouping::Sorted;
  const bool has_nan =
      std::ranges::any_of(groups.firsts, [&](auto item) { return items.has_nan(item); });
  if (is_sorted && !has_nan) return outputs;
  if (count * self.numel() > kMaxWork) decline("the call is too much work");
  // NaNs sort last, but the index of one may point at another.
  leave_to_check(outputs.tensors[1]);
  if (!is_sorted) std::ranges::for_each(outputs.tensors, leave_to_check);
  outputs.check = [items, groups, axis, request](std::span<const Tensor> actual) {
    return check_groups(items, groups, Items(Operand(actual[0]).host_view(), axis), request,
                        actual);
  };
  return outputs;
}

Outputs unique(Call& call, const Tensor& self, std::optional<std::int64_t> dim, bool sorted,
               bool return_inverse, bool return_counts) {
  return distinct(
      call, self, dim,
      {sorted ? Grouping::Sorted : Grouping::InAnyOrder, return_inverse, return_counts});
}

Outputs unique_without_counts(Call& call, const Tensor& self, bool sorted, bool return_inverse) {
  Outputs outputs = unique(call, self, std::nullopt, sorted, return_inverse, false);
  outputs.tensors.pop_back();
  return outputs;
}

Outputs unique_consecutive(Call& call, const Tensor& self, std::optional<std::int64_t> dim,
                           bool return_inverse, bool return_counts) {
  return distinct(call, self, dim, {Grouping::Consecutive, return_inverse, return_counts});
}

}  // namespace

void define_unique(Registry& registry) {
  define(registry, "_unique", "self sorted return_inverse", unique_without_counts);
  for (const char* name : {"_unique2", "unique_dim"}) {
    define(registry, name, "self dim sorted return_inverse return_counts", unique);
  }
  for (const char* name : {"unique_consecutive", "unique_dim_consecutive"}) {
    define(registry, name, "self dim return_inverse return_counts", unique_consecutive);
  }
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
