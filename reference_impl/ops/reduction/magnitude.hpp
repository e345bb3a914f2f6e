// Absolute values, their powers and norms, of elements that already carry an error.
#pragma once

#include <algorithm>
#include <cmath>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/backend.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The absolute value of a floating or complex element, in its real dtype.
ATENFUZZ_OUT_OF_LINE inline Element magnitude_of(const Element& x) {
  const DType dtype = real_dtype(x.dtype);
  if (!x.is_known()) return unspecified(dtype, unknown(x, x).exemption);
  if (is_floating(x.dtype) || (x.is_zero() && x.error == 0)) {
    return {{0, x.magnitude(), 0}, x.error, dtype};
  }
  if (x.is_nan() && std::isinf(x.magnitude())) {
    // The modulus is infinite, but the sum of the squares of the parts is not.
    return unspecified(dtype, Exemption::ComplexNonFinite);
  }
  if (!x.is_finite()) return exact(dtype, x.magnitude());
  return rounded(dtype, x.magnitude(), x.error, 4);
}

/// A power of a real element that is not negative. The exponent may be rounded to the dtype first.
ATENFUZZ_OUT_OF_LINE inline Element magnitude_power(const Element& x, double exponent) {
  if (!x.is_known()) return unknown(x, x);
  if (exponent == 1) return x;
  const double value = std::pow(x.real(), exponent);
  if (!x.is_finite() || (x.is_zero() && x.error == 0)) return exact(x.dtype, value);
  // A power is monotonic, so it is furthest off at an end of the element's interval.
  const double from_base =
      x.error == 0
          ? 0
          : std::max(std::fabs(std::pow(std::max(x.real() - x.error, 0.0), exponent) - value),
                     std::fabs(std::pow(x.real() + x.error, exponent) - value));
  if (!std::isfinite(value + from_base)) {
    return unspecified(x.dtype, Exemption::IntermediateOverflow);
  }
  const bool is_square_or_root = exponent == 2 || exponent == 0.5;
  const double from_exponent = value == 0 ? 0 : std::fabs(std::log(value));
  return rounded(x.dtype, value, from_base, is_square_or_root ? 2 : 16 + from_exponent);
}

/// The p-norm of the elements that are included, as torch.linalg.vector_norm defines it.
class VectorNorm {
 public:
  /// `dtype` is that of the result, which is real.
  ATENFUZZ_HOST_DEVICE VectorNorm(DType dtype, double p)
      : dtype_(dtype),
        p_(p),
        powers_(accumulator_dtype(dtype)),
        extreme_(exact(dtype, p < 0 ? HUGE_VAL : 0)) {}

  ATENFUZZ_OUT_OF_LINE void include(const Element& element) {
    const Element size = magnitude_of(element);
    if (std::isinf(p_)) {
      include_in_extreme(size);
    } else {
      const Element held = convert(size, accumulator_dtype(dtype_));
      powers_.include(p_ == 0 ? is_nonzero(held) : magnitude_power(held, p_));
    }
  }

  ATENFUZZ_OUT_OF_LINE Element result() const {
    if (std::isinf(p_)) return extreme_;
    return convert(p_ == 0 ? powers_.result() : magnitude_power(powers_.result(), 1 / p_), dtype_);
  }

 private:
  ATENFUZZ_HOST_DEVICE static Element is_nonzero(const Element& size) {
    if (!size.is_known()) return size;
    if (size.error > 0 && size.real() <= size.error) {
      return unspecified(size.dtype, Exemption::AtAJump);
    }
    return whole(size.dtype, size.is_zero() ? 0 : 1);
  }

  ATENFUZZ_HOST_DEVICE void include_in_extreme(const Element& size) {
    if (!size.is_known() || !extreme_.is_known()) {
      extreme_ = unknown(extreme_, size);
      return;
    }
    const double error = std::max(extreme_.error, size.error);
    extreme_ = p_ < 0 ? minimum(extreme_, size) : maximum(extreme_, size);
    if (extreme_.is_finite()) extreme_.error = error;
  }

  DType dtype_;
  double p_;
  Sum powers_;
  Element extreme_;
};

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
