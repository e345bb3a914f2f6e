// The distance between two vectors, with its error.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/ops/backend.hpp"
#include "reference_impl/ops/product/factor.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The p-norm of `a - b + shift`.
struct Metric {
  double p;
  double shift = 0;
  bool may_expand = false;  // as |a|² - 2 a·b + |b|², which cancels

  /// A norm grows with each magnitude, so the errors of the differences give it an interval.
  ATENFUZZ_OUT_OF_LINE Element operator()(const Line& a, const Line& b) const {
    const DType dtype = real_dtype(a.dtype);
    const Element offset = convert(exact(DType::Float64, shift), a.dtype);
    double total = start();
    double least = total;
    double most = total;
    double reach = 0;   // of the expanded square
    double powers = 0;  // of the differences that are neither zero nor infinite
    bool has_powers = false;
    for (std::int64_t k = 0; k < a.size; ++k) {
      Element difference = a[k] - b[k];
      if (a[k] == b[k]) difference.error = 0;
      if (shift != 0) difference = difference + offset;
      if (!difference.is_known()) {
        return unspecified(dtype, unknown(difference, difference).exemption);
      }
      const double size = difference.magnitude();
      if (!difference.is_finite() && (may_expand || p <= 0)) {
        return unspecified(dtype, Exemption::EvaluationOrder);
      }
      if (has_root() && difference.is_finite() && size > 0) {
        powers += power(size, p);
        has_powers = true;
      }
      total = include(total, size);
      least = include(least, std::max(size - difference.error, 0.0));
      most = include(most, size + difference.error);
      reach += (a[k].magnitude() + b[k].magnitude()) * (a[k].magnitude() + b[k].magnitude());
    }
    const double norm = root(total);
    if (std::isnan(total)) return exact(dtype, norm);
    const DType working = factor_dtype(dtype);
    if (has_powers &&
        (powers < smallest_normal(working) || powers > float_format(working).largest / 2)) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    if (!std::isfinite(total)) return exact(dtype, norm);
    const auto terms = static_cast<double>(a.size + 16);
    if (may_expand) {
      if (!can_square(dtype, sqrt(reach))) {
        return unspecified(dtype, Exemption::IntermediateOverflow);
      }
      least = std::max(least - (terms * epsilon(dtype) * reach), 0.0);
      most += terms * epsilon(dtype) * reach;
    }
    // The root magnifies the sum's error if p is small, and its exponent is itself rounded.
    const double ulps =
        has_root() && norm > 0 ? (terms / std::fabs(p)) + (2 * std::fabs(log(norm))) + 16 : terms;
    return rounded(dtype, norm, std::max(root(most) - norm, norm - root(least)),
                   2 + (ulps * epsilon(working) / epsilon(dtype)));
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
};

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
