#include "harness/generate/example/roles.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace atenfuzz {
namespace {

std::vector<double> reals_in(const Tensor& tensor) {
  std::vector<double> reals(tensor.numel());
  for (std::int64_t i = 0; i < tensor.numel(); ++i)
    reals[i] = real_part(tensor.dtype, tensor.at(i));
  return reals;
}

bool has_sorted_rows(const Tensor& tensor) {
  Tensor sorted = tensor;
  sort_rows(sorted);
  return reals_in(sorted) == reals_in(tensor);
}

bool is_flag(double value) { return value == 0 || value == 1; }

class RoleSearch {
 public:
  RoleSearch(const Call& example, std::size_t position, const Probe& probe)
      : example_(example),
        position_(position),
        probe_(probe),
        tensor_(*tensors_in(example)[position]),
        values_(reals_in(tensor_)) {}

  Role role(std::span<const std::int64_t> numbers) {
    const bool is_integer = is_integral(tensor_.dtype);
    role_.kind = is_integer ? Role::Kind::Integer : Role::Kind::Real;
    if (tensor_.dtype == DType::Bool) role_.kind = Role::Kind::Flag;
    if (tensor_.dtype == DType::Bool || values_.empty() || is_complex(tensor_.dtype)) return role_;
    const auto [least, most] = std::ranges::minmax(values_);
    // A few values may be in order, or be zeros and ones, by chance.
    const bool is_long = tensor_.rank() > 0 && tensor_.shape.back() >= (is_integer ? 3 : 6);
    role_.is_sorted = is_long && least < most && has_sorted_rows(tensor_);
    if (is_integer) learn_range(static_cast<std::int64_t>(most), numbers);
    if (role_.kind != Role::Kind::Index && values_.size() >= 8 && least == 0 && most == 1 &&
        std::ranges::all_of(values_, is_flag))
      role_.kind = Role::Kind::Flag;
    if (role_.kind == Role::Kind::Real) role_.takes_masks = least == -INFINITY || takes_masks();
    return role_;
  }

 private:
  Observation observe_with(std::int64_t element, const Number& value) const {
    Call call = example_;
    tensors_in(call)[position_]->set(element, value);
    return probe_(call);
  }

  /// The last element may grow, and the first may shrink, and leave a row sorted.
  Observation observe_with(std::int64_t value) const {
    const auto [lowest, highest] = integer_range(tensor_.dtype);
    if (value < lowest || value > highest) return unsupported("the dtype cannot hold it");
    return observe_with(value < 0 ? 0 : tensor_.numel() - 1, {.integer = value});
  }

  bool accepts(std::int64_t value) const { return observe_with(value).accepted(); }

  bool accepts_reversed() const {
    Call call = example_;
    for (std::int64_t i = 0; i < tensor_.numel(); ++i)
      tensors_in(call)[position_]->set(i, tensor_.at(tensor_.numel() - 1 - i));
    return probe_(call).accepted();
  }

  bool look_like_offsets() const {
    return values_.front() == 0 && std::ranges::adjacent_find(values_) == values_.end() &&
           values_.back() >= static_cast<double>(values_.size());
  }

  /// A masked element leaves the result finite, but for its own place in one of the same shape.
  bool takes_masks() const {
    const Observation observed = observe_with(0, {.real = -INFINITY});
    return tensor_.numel() > 1 && observed.accepted() &&
           !any_tensor(observed.outputs, [&](const Tensor& output) {
             std::vector<double> results = reals_in(output);
             if (output.shape == tensor_.shape && results.front() == -INFINITY) results.front() = 0;
             return !std::ranges::all_of(results, [](double it) { return std::isfinite(it); });
           });
  }

  /// Takes for bounds the sizes of the other tensors that pass the test.
  bool find_bounds(std::int64_t slack, const std::function<bool(std::int64_t)>& is_bound) {
    const Shapes shapes = shapes_of(example_);
    for (std::size_t tensor = 0; tensor < shapes.size(); ++tensor) {
      for (std::size_t dim = 0; tensor != position_ && dim < shapes[tensor].size(); ++dim) {
        if (shapes[tensor][dim] > 0 && is_bound(shapes[tensor][dim]))
          role_.bounds.push_back({tensor, dim});
      }
    }
    if (role_.bounds.empty()) return false;
    role_.kind = Role::Kind::Index;
    role_.slack = slack;
    return true;
  }

  void learn_range(std::int64_t most, std::span<const std::int64_t> numbers) {
    const std::int64_t huge = std::min<std::int64_t>(1 << 16, integer_range(tensor_.dtype).highest);
    const auto is_total = [&](std::int64_t size) { return size == most; };
    if (role_.is_sorted && values_.front() == 0 && find_bounds(1, is_total)) {
      role_.starts_at_zero = role_.ends_at_bound = true;  // the offsets of segments
      return;
    }
    const Observation far = observe_with(huge);
    if (far.accepted()) {
      // A length has no more effect once it covers its dimension.
      find_bounds(1, [&](std::int64_t size) {
        return most <= size && size < huge && std::ranges::min(values_) >= 0 &&
               observe_with(size).outputs == far.outputs &&
               observe_with(size - 1).outputs != far.outputs;
      });
      return;
    }
    std::int64_t end = huge;
    for (std::int64_t taken = std::max<std::int64_t>(most, 0); taken + 1 < end;) {
      const std::int64_t middle = (taken + end) / 2;
      (accepts(middle) ? taken : end) = middle;
    }
    if (!find_bounds(0, [&](std::int64_t size) { return size == end; }) &&
        !find_bounds(1, [&](std::int64_t size) { return size + 1 == end; }))
      role_.slack = end;
    role_.kind = Role::Kind::Index;
    // Offsets begin at zero and rise. Other indices may be in order only in the example.
    role_.is_sorted =
        role_.is_sorted && (role_.slack == 1 || !accepts_reversed() || look_like_offsets());
    role_.starts_at_zero = role_.is_sorted && !observe_with(0, {.integer = 1}).accepted();
    role_.may_be_negative = accepts(-1) && accepts(-end);
    std::set<std::int64_t> outside(numbers.begin(), numbers.end());
    outside.insert({-1, -100, static_cast<std::int64_t>(std::ranges::min(values_))});
    for (const std::int64_t value : outside) {
      if ((value >= end || value < (role_.may_be_negative ? -end : 0)) && accepts(value))
        role_.sentinels.push_back(value);
    }
  }

  const Call& example_;
  std::size_t position_;
  const Probe& probe_;
  const Tensor& tensor_;
  std::vector<double> values_;
  Role role_;
};

}  // namespace

std::int64_t Role::end(const Shapes& shapes) const {
  const auto size = [&](Dimension dimension) { return dimension.in(shapes); };
  return slack + (bounds.empty() ? 0 : size(std::ranges::min(bounds, {}, size)));
}

bool Role::admits(const Tensor& tensor, const Shapes& shapes) const {
  const std::vector<double> values = reals_in(tensor);
  if ((is_sorted && !has_sorted_rows(tensor)) || (is_written && tensor.may_share_storage()))
    return false;
  if (kind == Kind::Flag) return std::ranges::all_of(values, is_flag);
  if (kind != Kind::Index) return true;
  const auto limit = static_cast<double>(end(shapes));
  if (values.empty()) return !ends_at_bound;
  if ((starts_at_zero && values.front() != 0) || (ends_at_bound && values.back() != limit - 1))
    return false;
  return std::ranges::all_of(values, [&](double value) {
    return (value >= (may_be_negative ? -limit : 0) && value < limit) ||
           std::ranges::count(sentinels, static_cast<std::int64_t>(value)) > 0;
  });
}

std::vector<Role> learn_roles(const Call& example, std::span<const std::int64_t> numbers,
                              const Probe& probe) {
  std::vector<Role> roles;
  for (std::size_t i = 0; i < tensors_in(example).size(); ++i)
    roles.push_back(RoleSearch(example, i, probe).role(numbers));
  return roles;
}

void sort_rows(Tensor& tensor) {
  const std::int64_t width = tensor.rank() > 0 ? tensor.shape.back() : 1;
  std::vector<Number> row(width);
  for (std::int64_t start = 0; start < tensor.numel(); start += width) {
    for (std::int64_t i = 0; i < width; ++i) row[i] = tensor.at(start + i);
    std::ranges::sort(row, {}, [&](const Number& it) {
      const double value = real_part(tensor.dtype, it);
      return std::isnan(value) ? INFINITY : value;
    });
    for (std::int64_t i = 0; i < width; ++i) tensor.set(start + i, row[i]);
  }
}

}  // namespace atenfuzz
