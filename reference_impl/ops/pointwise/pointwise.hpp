// The plan and the kernel that all pointwise operators share, leaving each only its formula.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/ops/call.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// Which dtypes an operator is defined for, and computes in.
enum class Domain : std::uint8_t {
  All,
  Signed,       // anything but bool, which is rejected
  Real,         // nothing is said of complex numbers
  RealNumbers,  // the same, and bool may be rejected
  Floats,       // as ToRealFloat, but bool and the integers may be rejected
  Inexact,      // as ToFloat, but bool and the integers may be rejected
  Bits,         // bool and the integers; the rest is rejected
  Shiftable,    // the same, but bool may be rejected
  ToFloat,      // all; bool and the integers are computed in the default float
  ToRealFloat,  // the same, but nothing is said of complex numbers
  ToDouble,     // all are computed in float64 or complex128
};

/// The dtype of the result, given that of the computation.
enum class Yields : std::uint8_t { Same, Bool, RealPart, Complex };

/// The inputs of a kernel, broadcast to the output's shape.
struct PointwiseInputs {
  static constexpr int kMaxCount = 4;

  /// An input as given, and as converted to the dtype of the computation.
  struct Readings {
    Element converted;
    Element given;
  };

  std::array<View, kMaxCount> views;
  DType dtype;
  unsigned compared = 0;  // a bit for each Python integer that is only compared, and may not wrap

  /// Returns whether the two readings differ.
  ATENFUZZ_OUT_OF_LINE bool read(int input, const Index& at, Readings& readings) const {
    const Element element = views[input][at];
    if (element.dtype == dtype) {
      readings.converted = element;
      return false;
    }
    readings = {cast(element, dtype), unrounded(element, dtype)};
    if ((compared >> input & 1) != 0) readings.converted = readings.given;
    // A kernel for 16-bit floats computes in float, and so holds no operand more precisely.
    if (is_floating(dtype) && item_size(dtype) == 2) {
      const double held = nearest(DType::Float32, readings.given.real());
      if (std::isfinite(held) && held != 0) readings.given.value.real = held;
    }
    return dtype != DType::Bool && !same_value(readings.converted, readings.given);
  }
};

/// An input of a wider dtype may be converted first, or used as it is: a float16 kernel often takes
/// a scalar as a float. The formula is evaluated for each such choice, and every result is allowed.
template <class Formula, int... Inputs>
struct PointwiseKernel {
  PointwiseInputs inputs;
  Formula formula;

  ATENFUZZ_HOST_DEVICE Element operator()(const Index& at) const {
    std::array<PointwiseInputs::Readings, sizeof...(Inputs)> readings;
    const unsigned inexact = ((inputs.read(Inputs, at, readings[Inputs]) ? 1U << Inputs : 0) | ...);
    Element result;
    // `as_given` visits each subset of `inexact`, from the whole of it down to none.
    for (unsigned as_given = inexact;; as_given = (as_given - 1) & inexact) {
      const Element choice = formula(
          ((as_given >> Inputs & 1) != 0 ? readings[Inputs].given : readings[Inputs].converted)...);
      result = as_given == inexact ? choice : either(choice, result, Exemption::OperandPrecision);
      if (as_given == 0) return result;
    }
  }
};

class Pointwise {
 public:
  /// Broadcasts the operands and promotes their dtypes.
  Pointwise(Call& call, std::initializer_list<Operand> operands, Domain domain,
            Yields yields = Yields::Same);

  /// The dtype of the computation.
  [[nodiscard]] DType dtype() const { return inputs_.dtype; }

  /// Says that the operands are only compared. An integer that the dtype cannot hold is then still
  /// above or below every element, as in NumPy, if the call is not rejected.
  Pointwise& comparing();

  /// Adds an input that broadcasts, but takes no part in type promotion.
  Pointwise& with(const Operand& input);

  /// The same, for one that says nothing of what becomes of it if it would have taken part.
  Pointwise& with_coefficient(const Operand& input);

  /// Such a number as an element for the formula to hold, if no result jumps when it is rounded.
  Element coefficient(const Scalar& number);

  /// The formula takes an element for each of the `Count` inputs, and returns one.
  template <int Count, class Formula>
  ExpectedTensor compute(const Formula& formula) {
    return compute(formula, std::make_integer_sequence<int, Count>());
  }

 private:
  template <class Formula, int... Inputs>
  ExpectedTensor compute(const Formula& formula, std::integer_sequence<int, Inputs...> /*unused*/) {
    ExpectedTensor output = prepare();
    output =
        call_.compute(std::move(output), PointwiseKernel<Formula, Inputs...>{inputs_, formula});
    allow_rejection_for(output);
    return output;
  }

  ExpectedTensor prepare();
  void allow_rejection_for(const ExpectedTensor& output);

  Call& call_;
  Yields yields_;
  Shape shape_;
  PointwiseInputs inputs_;
  int count_ = 0;
  unsigned numbers_ = 0;  // a bit for each input that is a Python number
};

/// The plan of a backward operator. Autograd gives it a gradient that is like the other tensor, and
/// any other may be rejected.
Pointwise plan_gradient(Call& call, const Tensor& gradient, const Tensor& self,
                        Domain domain = Domain::Floats);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
