// The covariances and correlations of the rows of a matrix: cov and corrcoef.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/core/promotion.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/reduction/magnitude.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Variables, one for each row, and the weights of their observations.
struct Observations {
  View rows;
  std::optional<View> frequencies;
  std::optional<View> importances;
  double correction;
  DType dtype;
  DType precision;  // the lower of that and the weights'

  struct Centre {
    Complex mean;
    double size = 0;  // the mean of the moduli
  };

  ATENFUZZ_HOST_DEVICE static double weight_in(const std::optional<View>& weights, std::int64_t k) {
    return weights ? unrounded(weights->flat(k), DType::Float64).real() : 1;
  }
  ATENFUZZ_HOST_DEVICE double weight(std::int64_t k) const {
    return weight_in(frequencies, k) * weight_in(importances, k);
  }
  ATENFUZZ_HOST_DEVICE Complex value(std::int64_t row, std::int64_t k) const {
    return unrounded(rows[{row, k}], DType::Complex128).complex();
  }

  /// The relative error of a sum over the observations, which is taken in at least float32.
  ATENFUZZ_HOST_DEVICE double rounding() const {
    const double eps = epsilon(precision);
    return (static_cast<double>(rows.sizes[1]) * std::fmin(eps, FLT_EPSILON)) + (4 * eps);
  }

  ATENFUZZ_HOST_DEVICE Centre centre(std::int64_t row, double total) const {
    Centre found;
    for (std::int64_t k = 0; k < rows.sizes[1]; ++k) {
      found.mean = found.mean + (weight(k) / total * value(row, k));
      found.size += (weight(k) * modulus(value(row, k)) + smallest_normal(precision)) / total;
    }
    return found;
  }

  /// Σ w · (x - mean x) · conj(y - mean y). The bound is what rounding each x and y can do. The
  /// errors of the means enter only as their product, since the deviations add up to zero.
  ATENFUZZ_HOST_DEVICE Element comoment(std::int64_t i, std::int64_t j, double total) const {
    const Centre first = centre(i, total);
    const Centre second = centre(j, total);
    const double tiny = smallest_normal(precision);
    Complex sum;
    double magnitude = 0;
    double error = 4 * total * (rounding() * first.size) * (rounding() * second.size);
    double reach = total * std::max(first.size, second.size);
    if (is_integral(rows.dtype) && reach >= 0x1p63)
      return unspecified(dtype, Exemption::SignedOverflow);
    for (std::int64_t k = 0; k < rows.sizes[1]; ++k) {
      const Complex x = value(i, k);
      const Complex y = value(j, k);
      if (!is_finite(x) || !is_finite(y)) {
        return is_complex(dtype) ? unspecified(dtype, Exemption::ComplexNonFinite)
                                 : exact(dtype, NAN);
      }
      const double dx = modulus(x - first.mean);
      const double dy = modulus(y - second.mean);
      sum = sum + (weight(k) * (x - first.mean) * conjugate(y - second.mean));
      magnitude += (weight(k) * dx * dy) + (tiny * (1 + dx + dy));
      error += epsilon(precision) * weight(k) * ((modulus(x) * dy) + (modulus(y) * dx));
      reach = std::max(reach, std::max(weight(k), 1.0) * std::max(dx, dy));
    }
    if (!(magnitude + error + reach + total < float_format(precision).largest)) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    return rows.sizes[1] == 0 ? whole(dtype, 0)
                              : rounded(dtype, sum, error + (2 * rounding() * magnitude), 1);
  }

  ATENFUZZ_OUT_OF_LINE Element covariance(std::int64_t i, std::int64_t j) const {
    double total = 0;
    double squares = 0;
    for (std::int64_t k = 0; k < rows.sizes[1]; ++k) {
      total += weight(k);
      squares += weight(k) * weight_in(importances, k);
    }
    if (importances && !can_square(precision, sqrt(squares))) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    const double lost = importances ? correction * squares / total : correction;
    const double error = importances ? 2 * rounding() * (total + std::fabs(lost)) : 0;
    const Element freedom = total - lost + error <= 0
                                ? whole(dtype, 0)
                                : rounded(dtype, std::max(total - lost, 0.0), error, 1);
    return comoment(i, j, total) / freedom;
  }

  ATENFUZZ_HOST_DEVICE Element deviation(std::int64_t i) const {
    return convert(magnitude_power(magnitude_of(covariance(i, i)), 0.5), dtype);
  }
};

/// The rules for weights are those of the checks in ATen's Correlation.cpp.
void check_observation_weights(const std::optional<Tensor>& weights, Category wanted,
                               std::int64_t count) {
  if (!weights) return;
  require(weights->rank() <= 1 && weights->numel() == count, "there is not one weight a column");
  require(category(weights->dtype) == wanted, "the weights have the wrong kind of dtype");
  const View all = Operand(*weights).host_view();
  for (std::int64_t k = 0; k < count; ++k) {
    require(!all.flat(k).is_negative() && !all.flat(k).is_nan(), "a weight is negative or NaN");
  }
}

Observations plan_observations(Call& call, const Tensor& self, std::int64_t correction,
                               const std::optional<Tensor>& fweights,
                               const std::optional<Tensor>& aweights) {
  require(self.rank() <= 2, "self has more than two dimensions");
  require(self.dtype != DType::Bool, "self is bool");
  const Tensor rows = strided::with_rank(self, 2);
  if (rows.shape[1] > kMaxElements) decline("the call is too much work");
  check_observation_weights(fweights, Category::Integer, rows.shape[1]);
  check_observation_weights(aweights, Category::Floating, rows.shape[1]);
  ResultType promoted;
  promoted.include(rows);
  if (aweights) promoted.include(*aweights);
  const DType dtype = is_integral(promoted.dtype()) ? kDefaultFloat : promoted.dtype();
  const bool are_coarser = aweights && epsilon(aweights->dtype) > epsilon(dtype);
  Observations plan{.rows = call.view(rows),
                    .correction = static_cast<double>(correction),
                    .dtype = dtype,
                    .precision = are_coarser ? aweights->dtype : dtype};
  if (fweights) plan.frequencies = Operand(*fweights).host_view();
  if (aweights) plan.importances = Operand(*aweights).host_view();
  bool has_weight = !fweights && !aweights;
  for (std::int64_t k = 0; k < rows.shape[1]; ++k) has_weight = has_weight || plan.weight(k) != 0;
  require(has_weight, "the weights add up to zero");
  if (fweights) plan.frequencies = call.view(*fweights);
  if (aweights) plan.importances = call.view(*aweights);
  return plan;
}

/// A square matrix, or a number for a single variable.
ExpectedTensor allocate_pairs(const Observations& plan) {
  const std::int64_t count = plan.rows.sizes[0];
  return allocate(plan.dtype, Shape(count == 1 ? 0 : 2, count), 12 * plan.rows.sizes[1]);
}

ExpectedTensor cov(Call& call, const Tensor& self, std::int64_t correction,
                   const std::optional<Tensor>& fweights, const std::optional<Tensor>& aweights) {
  const Observations plan = plan_observations(call, self, correction, fweights, aweights);
  return call.compute(
      allocate_pairs(plan),
      ATENFUZZ_KERNEL(const Index& at) { return plan.covariance(at[0], at[1]); });
}

/// Clipping to [-1, 1] only moves a result towards the true one.
ExpectedTensor corrcoef(Call& call, const Tensor& self) {
  const Observations plan = plan_observations(call, self, 1, std::nullopt, std::nullopt);
  return call.compute(
      allocate_pairs(plan), ATENFUZZ_KERNEL(const Index& at) {
        return plan.covariance(at[0], at[1]) / plan.deviation(at[0]) / plan.deviation(at[1]);
      });
}

}  // namespace

void define_covariance(Registry& registry) {
  define(registry, "cov", "self correction fweights aweights", cov);
  define(registry, "corrcoef", "self", corrcoef);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
