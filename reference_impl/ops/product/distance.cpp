// Distances and similarities between vectors.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The p-norm of `a - b + shift`.
struct Metric {
  double p;
  double shift = 0;
  bool may_expand = false;  // as |a|² - 2 a·b + |b|², which cancels

  /// A norm grows with each magnitude, so the errors of the differences give it an interval.
  ATENFUZZ_OUT_OF_LINE Element operator()(const Line& a, const Line& b) const {
    const DType dtype = a.dtype;
    const Element offset = convert(exact(DType::Float64, shift), dtype);
    double total = start();
    double least = total;
    double most = total;
    double reach = 0;  // of the expanded square
    for (std::int64_t k = 0; k < a.size; ++k) {
      Element difference = a[k] - b[k];
      if (a[k] == b[k]) difference.error = 0;
      if (shift != 0) difference = difference + offset;
      if (!difference.is_known()) return unknown(difference, difference);
      const double size = difference.magnitude();
      if (!difference.is_finite() && (may_expand || p <= 0))
        return unspecified(dtype, Exemption::EvaluationOrder);
      if (difference.is_finite() && !can_raise(dtype, size, a.size))
        return unspecified(dtype, Exemption::IntermediateOverflow);
      total = include(total, size);
      least = include(least, std::max(size - difference.error, 0.0));
      most = include(most, size + difference.error);
      reach += (a[k].magnitude() + b[k].magnitude()) * (a[k].magnitude() + b[k].magnitude());
    }
    const double norm = root(total);
    if (!std::isfinite(total)) return exact(dtype, norm);
    const auto terms = static_cast<double>(a.size + 16);
    if (may_expand) {
      if (!can_square(dtype, sqrt(reach)))
        return unspecified(dtype, Exemption::IntermediateOverflow);
      least = std::max(least - (terms * epsilon(dtype) * reach), 0.0);
      most += terms * epsilon(dtype) * reach;
    }
    // The root magnifies the sum's error if p is small, and its exponent is itself rounded.
    const double ulps =
        has_root() && norm > 0 ? (terms / std::fabs(p)) + (2 * std::fabs(log(norm))) + 16 : terms;
    return rounded(dtype, norm, std::max(root(most) - norm, norm - root(least)), ulps);
  }

 private:
  ATENFUZZ_HOST_DEVICE bool has_root() const { return p != 0 && !std::isinf(p); }
  ATENFUZZ_HOST_DEVICE double start() const { return p == -HUGE_VAL ? HUGE_VAL : 0; }
  ATENFUZZ_HOST_DEVICE double root(double total) const {
    return has_root() ? power(total, 1 / p) : total;
  }

  ATENFUZZ_OUT_OF_LINE static double power(double base, double exponent) {
    return std::pow(base, exponent);
  }

  ATENFUZZ_HOST_DEVICE double include(double total, double size) const {
    if (has_root() || std::isnan(size) || std::isnan(total)) return total + power(size, p);
    if (p == 0) return total + (size != 0 ? 1 : 0);
    return p > 0 ? std::max(total, size) : std::min(total, size);
  }

  /// Whether a sum of `count` such powers stays among the normal numbers.
  ATENFUZZ_HOST_DEVICE bool can_raise(DType dtype, double size, std::int64_t count) const {
    if (size == 0 || !has_root()) return true;
    const double term = power(size, p);
    return term >= smallest_normal(dtype) &&
           term * static_cast<double>(count) < float_format(dtype).largest;
  }
};

void admit_vectors(const Tensor& x1, const Tensor& x2) {
  if (x1.dtype != x2.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  if (!is_floating(x1.dtype)) leave_unspecified(Exemption::UndefinedForDType);
}

/// Both tensors, broadcast to one shape.
std::pair<Tensor, Tensor> paired(const Tensor& x1, const Tensor& x2) {
  const auto shape = broadcast(x1.shape, x2.shape);
  require(shape.has_value(), "the shapes do not broadcast");
  admit_vectors(x1, x2);
  return {strided::expand(x1, *shape), strided::expand(x2, *shape)};
}

/// One distance for each pair of vectors along the last dimension.
ExpectedTensor distances(Call& call, const Tensor& x1, const Tensor& x2, Metric metric) {
  const auto [first, second] = paired(x1, x2);
  const View left = call.view(first);
  const View right = call.view(second);
  const int last = first.rank() - 1;
  const Shape shape(first.shape.begin(), first.shape.begin() + last);
  return call.compute(
      allocate(x1.dtype, shape, 4 * first.shape.back()), ATENFUZZ_KERNEL(const Index& at) {
        return metric(left.line(at, last), right.line(at, last));
      });
}

ExpectedTensor cdist(Call& call, const Tensor& x1, const Tensor& x2, double p,
                     std::optional<std::int64_t> compute_mode) {
  require(x1.rank() >= 2 && x2.rank() >= 2, "an input is not a matrix or a batch of them");
  require(x1.shape.back() == x2.shape.back(), "the rows differ in length");
  require(p >= 0, "p is negative");
  const std::int64_t mode = compute_mode.value_or(0);
  if (mode < 0 || mode > 2) leave_unspecified(Exemption::UndocumentedCall);
  // The modes use a matrix product for many rows, always, and never.
  const bool has_many_rows = std::max(x1.shape[x1.rank() - 2], x2.shape[x2.rank() - 2]) > 25;
  const Metric metric{p, 0, p == 2 && (mode == 1 || (mode == 0 && has_many_rows))};
  return distances(call, strided::unsqueeze(x1, x1.rank() - 1),
                   strided::unsqueeze(x2, x2.rank() - 2), metric);
}

/// The distances above the diagonal, row by row.
ExpectedTensor pdist(Call& call, const Tensor& self, double p) {
  require(self.rank() == 2, "self is not a matrix");
  require(p >= 0, "p is negative");
  admit_vectors(self, self);
  const Metric metric{p};
  const View rows = call.view(self);
  const std::int64_t count = self.shape[0];
  return call.compute(
      allocate(self.dtype, {count * (count - 1) / 2}, count + (4 * self.shape[1])),
      ATENFUZZ_KERNEL(const Index& at) {
        std::int64_t row = 0;
        std::int64_t other = at[0] + 1;
        while (other >= count) other -= count - 1 - ++row;
        return metric(rows.line({row}, 1), rows.line({other}, 1));
      });
}

/// The kernel is only given what `pdist` has checked and made contiguous.
ExpectedTensor pdist_forward(Call& call, const Tensor& self, double p) {
  if (self.rank() != 2 || !(p >= 0) || !is_contiguous(self.shape, self.strides))
    leave_unspecified(Exemption::UndocumentedCall);
  return pdist(call, self, p);
}

ExpectedTensor pairwise_distance(Call& call, const Tensor& x1, const Tensor& x2, double p,
                                 double eps, bool keepdim) {
  const int rank = std::max(x1.rank(), x2.rank());
  // Until 1.10 the vectors lay along the second dimension.
  if (rank == 0 || std::isnan(p) || (rank != 2 && call.release() < Release{1, 10, 0}))
    leave_unspecified(Exemption::UndocumentedCall);
  // The norm of no elements is refused where it has no identity.
  const bool has_no_terms =
      (x1.rank() > 0 && x1.shape.back() == 0) || (x2.rank() > 0 && x2.shape.back() == 0);
  ExpectedTensor result = distances(call, x1, x2, {p, eps});
  if (has_no_terms && (p < 0 || std::isinf(p))) leave_unspecified(Exemption::UndocumentedCall);
  if (keepdim) result.shape.push_back(1);
  return result;
}

ATENFUZZ_OUT_OF_LINE Element cosine(const Line& a, const Line& b, double eps, bool clamps_product) {
  const DType dtype = a.dtype;
  double dot = 0;
  double a_square = 0;
  double b_square = 0;
  for (std::int64_t k = 0; k < a.size; ++k) {
    if (!a[k].is_finite() || !b[k].is_finite())
      return unspecified(dtype, Exemption::EvaluationOrder);
    if (!can_square(dtype, a[k].magnitude()) || !can_square(dtype, b[k].magnitude()))
      return unspecified(dtype, Exemption::IntermediateOverflow);
    dot += a[k].real() * b[k].real();
    a_square += a[k].real() * a[k].real();
    b_square += b[k].real() * b[k].real();
  }
  const double norms = sqrt(a_square) * sqrt(b_square);
  const double divisor = clamps_product
                             ? std::max(norms, eps)
                             : std::max(sqrt(a_square), eps) * std::max(sqrt(b_square), eps);
  const bool is_in_range = can_square(dtype, sqrt(std::max(a_square, b_square))) && divisor > 0 &&
                           can_square(dtype, clamps_product ? divisor : sqrt(divisor)) &&
                           (norms > 0 || eps >= smallest_normal(dtype));
  if (!is_in_range) return unspecified(dtype, Exemption::IntermediateOverflow);
  const auto terms = static_cast<double>((2 * a.size) + 8);
  return rounded(dtype, dot / divisor,
                 terms * epsilon(dtype) * ((norms / divisor) + smallest_normal(dtype)), 1);
}

ExpectedTensor cosine_similarity(Call& call, const Tensor& x1, const Tensor& x2, std::int64_t dim,
                                 double eps) {
  const auto [first, second] = paired(x1, x2);
  const int axis = wrap_dim(dim, first.rank());
  if (!(eps >= 0)) leave_unspecified(Exemption::UndocumentedCall);
  if (!fits(exact(DType::Float64, eps), x1.dtype)) leave_unspecified(Exemption::ScalarOutOfRange);
  const bool clamps_product = call.release() < Release{1, 12, 0};
  const View left = call.view(first);
  const View right = call.view(second);
  Shape shape = first.shape;
  if (!shape.empty()) shape[axis] = 1;
  ExpectedTensor result = call.compute(
      allocate(x1.dtype, shape, 2 * at_least_1d(first.shape)[axis]),
      ATENFUZZ_KERNEL(const Index& at) {
        return cosine(left.line(at, axis), right.line(at, axis), eps, clamps_product);
      });
  if (!shape.empty()) result.shape.erase(result.shape.begin() + axis);
  return result;
}

}  // namespace

void define_distance(Registry& registry) {
  define(registry, "cdist", "x1 x2 p compute_mode", cdist);
  define(registry, "pdist", "self p", pdist);
  define(registry, "_pdist_forward", "self p", pdist_forward);
  define(registry, "pairwise_distance", "x1 x2 p eps keepdim", pairwise_distance);
  define(registry, "cosine_similarity", "x1 x2 dim eps", cosine_similarity);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
