// The bound of a special function. No standard sets one, so it allows what a stable method needs.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "reference_impl/core/elementary.hpp"
#include "reference_impl/ops/backend.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The spacing at one of the type in which a special function is computed: never less than a float.
ATENFUZZ_HOST_DEVICE inline double working_epsilon(DType dtype) {
  return dtype == DType::Float64 ? DBL_EPSILON : FLT_EPSILON;
}

/// Whether a series of positive terms may stop. It does at a NaN, too.
ATENFUZZ_HOST_DEVICE inline bool is_negligible(double term, double sum) {
  return !(term > DBL_EPSILON / 16 * sum);
}

/// A value whose computation may be off by `error`, and whose last few steps may be in the dtype.
ATENFUZZ_OUT_OF_LINE inline Element within(DType dtype, double value, double error) {
  if (!std::isfinite(value)) return approximately(dtype, value, 1);
  return rounded(dtype, value, error + (dtype == DType::Float64 ? DBL_MIN : FLT_MIN), 4);
}

struct Accuracy {
  double ulps = 32;
  /// The size of the terms that cancel near a zero of the function, where they set the error.
  double terms = 0;
};

/// The result may be `ulps` from that for an argument which is itself four units off.
template <class Function>
ATENFUZZ_HOST_DEVICE Element special_function(const Element& x, Function function,
                                              Accuracy accuracy = {}) {
  if (!x.is_known()) return unknown(x, x);
  const double value = function(x.real());
  const double unit = working_epsilon(x.dtype);
  double drift = 0;
  if (x.is_finite() && std::isfinite(value)) {
    const double step = x.error + (4 * unit * x.magnitude());
    const double below = function(std::max(x.real() - step, -DBL_MAX));
    const double above = function(std::min(x.real() + step, DBL_MAX));
    if (!std::isfinite(below - above)) return unspecified(x.dtype, Exemption::AtAJump);
    drift = std::max(std::fabs(below - value), std::fabs(above - value));
  }
  return within(x.dtype, value,
                drift + (accuracy.ulps * unit * (std::fabs(value) + accuracy.terms)));
}

/// A function of the double `z`. The members of `Accuracy` come last.
#define ATENFUZZ_SPECIAL(x, formula, ...) \
  special_function(x, [=](double z) { return formula; }, {__VA_ARGS__})

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
