#include "reference_impl/core/shape.hpp"

#include <algorithm>
#include <utility>

namespace atenfuzz::reference {
namespace {

std::int64_t saturating_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

std::int64_t saturating_sum(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

}  // namespace

std::int64_t numel(Sizes shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count = saturating_product(count, size);
  return count;
}

Strides contiguous_strides(Sizes shape) {
  Strides strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    strides[dim] = stride;
    stride = saturating_product(stride, std::max<std::int64_t>(shape[dim], 1));
  }
  return strides;
}

bool is_contiguous(Sizes shape, Sizes strides) {
  if (numel(shape) == 0) return true;
  std::int64_t expected = 1;
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    if (shape[dim] != 1 && strides[dim] != expected) return false;
    expected = saturating_product(expected, shape[dim]);
  }
  return true;
}

std::int64_t extent(Sizes shape, Sizes strides) {
  if (numel(shape) == 0) return 0;
  std::int64_t span = 1;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    span = saturating_sum(span, saturating_product(shape[dim] - 1, strides[dim]));
  }
  return span;
}

bool may_overlap(Sizes shape, Sizes strides) {
  if (is_contiguous(shape, strides)) return false;
  std::vector<std::pair<std::int64_t, std::int64_t>> steps;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] > 1) steps.emplace_back(strides[dim], shape[dim]);
  }
  std::ranges::sort(steps);
  // Each stride must step over everything that the smaller ones reach.
  std::int64_t reach = 0;
  for (const auto& [stride, size] : steps) {
    if (stride <= reach) return true;
    reach = saturating_sum(reach, saturating_product(size - 1, stride));
  }
  return false;
}

std::optional<Shape> broadcast(Sizes a, Sizes b) {
  if (a.size() < b.size()) std::swap(a, b);
  Shape shape(a.begin(), a.end());
  for (std::size_t dim = 0; dim < b.size(); ++dim) {
    std::int64_t& size = shape[a.size() - b.size() + dim];
    if (size == 1) {
      size = b[dim];
    } else if (b[dim] != 1 && b[dim] != size) {
      return std::nullopt;
    }
  }
  return shape;
}

}  // namespace atenfuzz::reference
