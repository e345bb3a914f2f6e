// Sums and products of many elements, with bounds that hold for every order of evaluation.
#pragma once

#include <cstdint>

#include "reference_impl/core/arithmetic.hpp"

namespace atenfuzz::reference {

/// A sum of n floats is within n · eps · Σ|term| of the true one.
class Sum {
 public:
  ATENFUZZ_HOST_DEVICE explicit Sum(DType dtype) : total_(whole(dtype, 0)) {}

  ATENFUZZ_HOST_DEVICE void include(const Element& term) {
    if (is_integral(total_.dtype) || !total_.is_known() || !term.is_known()) {
      total_ = total_ + term;
      return;
    }
    total_.value.real += term.value.real;
    total_.value.imag += term.value.imag;
    total_.error += term.error;
    if (term.is_finite()) magnitude_ += term.magnitude();
    ++count_;
  }

  ATENFUZZ_HOST_DEVICE Element result() const {
    const DType dtype = total_.dtype;
    if (is_integral(dtype) || !total_.is_known()) return total_;
    Element sum = total_;
    if (count_ > 1) sum.error += static_cast<double>(count_) * epsilon(dtype) * reach();
    if (magnitude_ + sum.error > float_format(dtype).largest) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    return sum.is_finite() ? sum : detail::special_result(dtype, sum.real());
  }

 private:
  /// The largest that a partial sum of the finite terms can be.
  ATENFUZZ_HOST_DEVICE double reach() const { return magnitude_ + total_.error; }

  Element total_;
  double magnitude_ = 0;
  std::int64_t count_ = 0;
};

/// The relative error of a product does not depend on the order, as long as no partial product
/// overflows or underflows.
class Product {
 public:
  ATENFUZZ_HOST_DEVICE explicit Product(DType dtype) : total_(whole(dtype, 1)) {}

  ATENFUZZ_HOST_DEVICE void include(const Element& factor) {
    total_ = scale(total_, factor);
    if (is_integral(factor.dtype) || !factor.is_finite() || factor.is_zero()) return;
    (factor.magnitude() > 1 ? greatest_ : least_) *= factor.magnitude();
  }

  ATENFUZZ_HOST_DEVICE Element result() const {
    const DType dtype = total_.dtype;
    if (is_integral(dtype)) return total_;
    if (greatest_ > float_format(dtype).largest / 2 || least_ < 2 * smallest_normal(dtype)) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    return total_;
  }

 private:
  Element total_;
  // The extremes among the partial products of the finite factors other than zero.
  double greatest_ = 1;
  double least_ = 1;
};

}  // namespace atenfuzz::reference
