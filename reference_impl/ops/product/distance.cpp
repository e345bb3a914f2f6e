// Distances and similarities between vectors.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/product/factor.hpp"
#include "reference_impl/ops/product/metric.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

void admit_real(const Tensor& x) {
  if (!is_floating(x.dtype)) leave_unspecified(Exemption::UndefinedForDType);
}

/// Both tensors, promoted to one dtype and broadcast to one shape.
std::pair<Tensor, Tensor> paired(Call& call, const Tensor& x1, const Tensor& x2) {
  const auto shape = broadcast(x1.shape, x2.shape);
  require(shape.has_value(), "the shapes do not broadcast");
  ResultType result;
  result.include(x1);
  result.include(x2);
  const DType dtype = result.dtype();
  if (is_integral(dtype)) leave_unspecified(Exemption::UndefinedForDType);
  // A zero-dim tensor of a wider dtype may be rounded early or late.
  if (dtype != promote_types(x1.dtype, x2.dtype)) leave_unspecified(Exemption::OperandPrecision);
  if (x1.dtype != x2.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  return {strided::expand(converted(x1, dtype), *shape),
          strided::expand(converted(x2, dtype), *shape)};
}

/// One distance for each pair of vectors along the last dimension.
ExpectedTensor distances(Call& call, const Tensor& x1, const Tensor& x2, Metric metric) {
  const auto [first, second] = paired(call, x1, x2);
  const View left = call.view(first);
  const View right = call.view(second);
  const int last = std::max(first.rank() - 1, 0);
  const Shape shape(first.shape.begin(), first.shape.begin() + last);
  return call.compute(
      allocate(real_dtype(first.dtype), shape, 4 * at_least_1d(first.shape).back()),
      ATENFUZZ_KERNEL(const Index& at) {
        return metric(left.line(at, last), right.line(at, last));
      });
}

ExpectedTensor cdist(Call& call, const Tensor& x1, const Tensor& x2, double p,
                     std::optional<std::int64_t> compute_mode) {
  require(x1.rank() >= 2 && x2.rank() >= 2, "an input is not a matrix or a batch of them");
  require(x1.shape.back() == x2.shape.back(), "the rows differ in length");
  require(p >= 0, "p is negative");
  admit_real(x1);
  const std::int64_t mode = compute_mode.value_or(0);
  require(0 <= mode && mode <= 2, "compute_mode is unknown");
  // The modes use a matrix product for many rows, always, and never.
  const bool has_many_rows = std::max(x1.shape[x1.rank() - 2], x2.shape[x2.rank() - 2]) > 25;
  const Metric metric{p, 0, p == 2 && (mode == 1 || (mode == 0 && has_many_rows))};
  return distances(call, strided::unsqueeze(x1, x1.rank() - 1),
                   strided::unsqueeze(alongside(call, x2, x1.dtype), x2.rank() - 2), metric);
}

/// The distances above the diagonal, row by row.
ExpectedTensor pdist(Call& call, const Tensor& self, double p) {
  require(self.rank() == 2, "self is not a matrix");
  require(p >= 0, "p is negative");
  admit_real(self);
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
  if (self.rank() != 2 || !(p >= 0)) leave_unspecified(Exemption::UndocumentedCall);
  if (!is_contiguous(self.shape, self.strides)) call.may_reject(Exemption::DeliberateCheck);
  return pdist(call, self, p);
}

ExpectedTensor pairwise_distance(Call& call, const Tensor& x1, const Tensor& x2, double p,
                                 double eps, bool keepdim) {
  const int rank = std::max(x1.rank(), x2.rank());
  // Until 1.10 the vectors lay along the second dimension.
  if (std::isnan(p) || (rank != 2 && call.release() < Release{1, 10, 0})) {
    leave_unspecified(Exemption::UndocumentedCall);
  }
  // The norm of no elements is refused where it has no identity.
  const bool has_no_terms =
      (x1.rank() > 0 && x1.shape.back() == 0) || (x2.rank() > 0 && x2.shape.back() == 0);
  ExpectedTensor result = distances(call, x1, x2, {p, eps});
  if (has_no_terms && (p < 0 || std::isinf(p))) call.may_reject(Exemption::DeliberateCheck);
  if (keepdim && rank > 0) result.shape.push_back(1);
  return result;
}

ATENFUZZ_OUT_OF_LINE Element cosine(const Line& a, const Line& b, double eps, bool clamps_product) {
  const DType dtype = a.dtype;
  double dot = 0;
  double a_square = 0;
  double b_square = 0;
  for (std::int64_t k = 0; k < a.size; ++k) {
    // Every formula divides an infinity by another.
    if (!a[k].is_finite() || !b[k].is_finite()) return exact(dtype, NAN);
    dot += a[k].real() * b[k].real();
    a_square += a[k].real() * a[k].real();
    b_square += b[k].real() * b[k].real();
  }
  const double norms = sqrt(a_square) * sqrt(b_square);
  const double divisor = clamps_product
                             ? std::max(norms, eps)
                             : std::max(sqrt(a_square), eps) * std::max(sqrt(b_square), eps);
  const DType working = factor_dtype(dtype);
  // A sum of squares that underflows does no harm if eps takes its place.
  const auto is_in_range = [&](double square) {
    return square < float_format(working).largest / 2 &&
           sqrt(square) < float_format(dtype).largest / 2 &&
           std::max(square, eps * eps) >= smallest_normal(working);
  };
  if (!is_in_range(a_square) || !is_in_range(b_square) ||
      (clamps_product && !can_square(dtype, divisor))) {
    return unspecified(dtype, Exemption::IntermediateOverflow);
  }
  const auto terms = static_cast<double>((2 * a.size) + 8);
  const double least_norm = std::max(sqrt(std::min(a_square, b_square)), eps);
  const double relative =
      (terms * epsilon(working)) + (epsilon(dtype) * (4 + (smallest_normal(dtype) / least_norm)));
  const double underflow = terms * epsilon(dtype) * smallest_normal(dtype);
  return rounded(dtype, dot / divisor, (relative * norms / divisor) + underflow, 1);
}

ExpectedTensor cosine_similarity(Call& call, const Tensor& x1, const Tensor& x2, std::int64_t dim,
                                 double eps) {
  // The documentation asked for matching sizes until 1.11.
  if (x1.shape != x2.shape && call.release() < Release{1, 11, 0}) {
    call.may_reject(Exemption::UndocumentedCall);
  }
  const auto [first, second] = paired(call, x1, x2);
  const int axis = wrap_dim(dim, first.rank());
  admit_real(first);
  if (!(eps >= 0)) leave_unspecified(Exemption::UndocumentedCall);
  if (!fits(exact(DType::Float64, eps), first.dtype))
    leave_unspecified(Exemption::ScalarOutOfRange);
  const bool clamps_product = call.release() < Release{1, 12, 0};
  const View left = call.view(first);
  const View right = call.view(second);
  Shape shape = first.shape;
  if (!shape.empty()) shape[axis] = 1;
  ExpectedTensor result = call.compute(
      allocate(first.dtype, shape, 2 * at_least_1d(first.shape)[axis]),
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
