// Sums and products of many elements, with bounds that hold for every order of evaluation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "reference_impl/core/arithmetic.hpp"

namespace atenfuzz::reference {

/// When a total of 16-bit floats is rounded to their dtype.
enum class Rounding : std::uint8_t {
  Once,        // it is kept in float32 until the end
  AtEachStep,  // it is kept in the output, as a scatter must keep it
};

/// The dtype that holds a running total.
ATENFUZZ_HOST_DEVICE inline DType accumulator_dtype(DType dtype,
                                                    Rounding rounding = Rounding::Once) {
  const bool is_narrow = is_floating(dtype) && item_size(dtype) == 2;
  return is_narrow && rounding == Rounding::Once ? DType::Float32 : dtype;
}

/// A sum of n floats is within n · eps · Σ|term| of the true one, with the eps of its accumulator.
class Sum {
 public:
  ATENFUZZ_HOST_DEVICE explicit Sum(DType dtype, Rounding rounding = Rounding::Once)
      : total_(whole(dtype, 0)), accumulator_(accumulator_dtype(dtype, rounding)) {}

  ATENFUZZ_HOST_DEVICE void include(const Element& term) {
    ++count_;
    if (is_integral(total_.dtype) || !total_.is_known() || !term.is_known()) {
      total_ = total_ + term;
      return;
    }
    total_.value.real += term.value.real;
    total_.value.imag += term.value.imag;
    total_.error += term.error;
    are_whole_ = are_whole_ && term.value.real == std::floor(term.value.real);
    (term.is_negative() ? negative_ : positive_) += modulus(finite_parts(term.complex()));
  }

  ATENFUZZ_HOST_DEVICE Element result() const { return convert(accumulated(), total_.dtype); }

  /// The sum over the number of terms. It is divided before it leaves the accumulator.
  ATENFUZZ_HOST_DEVICE Element mean() const { return over(count_); }

  /// An implementation may divide each term instead, and those are then no whole numbers.
  ATENFUZZ_HOST_DEVICE Element over(std::int64_t divisor) const {
    Sum scaled = *this;
    scaled.are_whole_ = false;
    return convert(scaled.accumulated() / convert(whole(DType::Int64, divisor), accumulator_),
                   total_.dtype);
  }

 private:
  ATENFUZZ_OUT_OF_LINE Element accumulated() const {
    if (is_integral(total_.dtype) || !total_.is_known()) return total_;
    Element sum = total_;
    sum.dtype = accumulator_;
    // Whole numbers add up exactly in any order, as long as the accumulator holds each of them.
    const bool is_exact = are_whole_ && is_floating(accumulator_) && sum.error == 0 &&
                          (positive_ + negative_) * epsilon(accumulator_) <= 2;
    if (count_ > 1 && !is_exact) {
      const double growth = static_cast<double>(count_) * epsilon(accumulator_);
      sum.error += (growth * (positive_ + sum.error)) + (growth * negative_);
    } else if (count_ > 1) {
      // The sum may still be scaled or taken by another formula, which rounds.
      sum.error += 2 * epsilon(accumulator_) * (positive_ + negative_);
    }
    // No partial sum is further from zero than all the terms of one sign are. The parts of a
    // complex term may come from products of either sign.
    const double reach =
        is_complex(accumulator_) ? positive_ + negative_ : std::max(positive_, negative_);
    const double room = float_format(accumulator_).largest - sum.error;
    if (reach <= room) {
      if (sum.is_finite()) return sum;
      return is_complex(accumulator_) ? rounded_by_part(accumulator_, sum.complex(), sum.error, 0)
                                      : exact(accumulator_, sum.real());
    }
    // If the terms of only one sign can overflow, and the total does too, so does every order.
    if (is_floating(accumulator_) && std::min(positive_, negative_) <= room && sum.is_finite() &&
        sum.magnitude() > room) {
      return rounded(accumulator_, sum.real(), sum.error, 0);
    }
    return unspecified(accumulator_, Exemption::IntermediateOverflow);
  }

  Element total_;
  DType accumulator_;
  // The magnitudes of the finite terms, by the sign of their real part.
  double positive_ = 0;
  double negative_ = 0;
  std::int64_t count_ = 0;
  bool are_whole_ = true;
};

/// The relative error of a product does not depend on the order, as long as no partial product
/// overflows or underflows.
class Product {
 public:
  ATENFUZZ_HOST_DEVICE explicit Product(DType dtype, Rounding rounding = Rounding::Once)
      : total_(whole(accumulator_dtype(dtype, rounding), 1)), dtype_(dtype) {}

  ATENFUZZ_HOST_DEVICE void include(const Element& factor) {
    total_ = scale(total_, convert(factor, total_.dtype));
    if (is_integral(factor.dtype) || !factor.is_finite() || factor.is_zero()) return;
    (factor.magnitude() > 1 ? greatest_ : least_) *= factor.magnitude();
    ++count_;
  }

  ATENFUZZ_OUT_OF_LINE Element result() const {
    const DType accumulator = total_.dtype;
    if (is_integral(accumulator)) return total_;
    const double growth = 4 * count_ * epsilon(accumulator);
    const bool overflows = greatest_ > float_format(accumulator).largest / (1 + growth);
    const bool underflows = least_ < smallest_normal(accumulator) * (1 + growth);
    // One that underflows to zero makes a NaN of an infinite factor.
    if (overflows || (underflows && !total_.is_finite())) {
      return unspecified(dtype_, Exemption::IntermediateOverflow);
    }
    Element product = total_;
    // The large factors magnify what an underflow loses.
    if (underflows) product.error += growth * greatest_ * smallest_normal(accumulator);
    return convert(product, dtype_);
  }

 private:
  Element total_;
  DType dtype_;
  // The extremes among the partial products of the finite factors other than zero, and how many
  // of those there are.
  double greatest_ = 1;
  double least_ = 1;
  double count_ = 0;
};

}  // namespace atenfuzz::reference
