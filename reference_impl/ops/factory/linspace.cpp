// A given number of evenly spaced values, or powers of them.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/ops/factory/factory.hpp"
#include "reference_impl/ops/pointwise/formula.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// `count` points from one end to the other. Each may be measured from either.
struct Spacing {
  Element start;
  Element end;
  std::int64_t count;

  ATENFUZZ_HOST_DEVICE Element operator[](std::int64_t i) const {
    if (count == 1) return start;
    if (!start.is_finite() || !end.is_finite()) {
      return unspecified(start.dtype, Exemption::EvaluationOrder);
    }
    const auto number = [this](std::int64_t n) {
      return convert(whole(DType::Int64, n), start.dtype);
    };
    const Element step = (end - start) / number(count - 1);
    return either(start + (step * number(i)), end - (step * number(count - 1 - i)));
  }
};

/// Integers are computed as floats and truncated, which rounding may take either way.
ATENFUZZ_HOST_DEVICE Element truncated_to(DType dtype, const Element& x) {
  if (!is_integral(dtype)) return x;
  if (!x.is_known()) return unknown(x, x);
  return either(cast(exact(x.dtype, x.real() - x.error), dtype),
                cast(exact(x.dtype, x.real() + x.error), dtype), Exemption::AtAJump);
}

DType spaced_dtype(const Operand& start, const Operand& end, const OptionalDType& given) {
  require(start.shape.empty() && end.shape.empty(), "an end is not zero-dim");
  const bool has_complex_end = is_complex(start.dtype) || is_complex(end.dtype);
  const DType dtype =
      given.value_or(has_complex_end ? complex_dtype(kDefaultFloat) : kDefaultFloat);
  if (dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  return dtype;
}

/// An end that the dtype cannot hold may be cast before the points are computed, or after.
Element end_point(Call& call, const Operand& end, DType dtype) {
  const DType working = is_integral(dtype) ? kDefaultFloat : dtype;
  if (!fits(end.item(), dtype)) {
    call.may_reject(Exemption::ScalarOutOfRange);
    return unspecified(working, Exemption::ScalarOutOfRange);
  }
  if (is_complex(end.dtype) && !is_complex(dtype)) call.may_reject(Exemption::DeliberateCheck);
  const Element point = convert(end.item(), working);
  return is_integral(dtype) ? either(point, convert(cast(end.item(), dtype), working)) : point;
}

/// Before 1.11, `steps` could be left out.
Spacing spacing(Call& call, const Operand& start, const Operand& end,
                const std::optional<std::int64_t>& steps, DType dtype) {
  require(steps.value_or(0) >= 0, "the number of steps is negative");
  return {end_point(call, start, dtype), end_point(call, end, dtype), steps.value_or(100)};
}

ExpectedTensor linspace(Call& call, const Operand& start, const Operand& end,
                        const std::optional<std::int64_t>& steps, const OptionalDType& given) {
  const DType dtype = spaced_dtype(start, end, given);
  const Spacing points = spacing(call, start, end, steps, dtype);
  return call.compute(
      allocate(dtype, {points.count}),
      ATENFUZZ_KERNEL(const Index& at) { return truncated_to(dtype, points[at[0]]); });
}

ATENFUZZ_HOST_DEVICE Element power_of(double base, const Element& exponent) {
  const Element logarithm = rounded(exponent.dtype, std::log(base), epsilon(exponent.dtype), 3);
  const Element z = exponent * logarithm;
  if (!is_complex(z.dtype)) return exp_of(z);
  if (!z.is_known()) return z;

  return rounded(z.dtype, exp(z.complex()), std::exp(z.real()) * std::expm1(z.error), 16);
}

ExpectedTensor logspace(Call& call, const Operand& start, const Operand& end,
                        const std::optional<std::int64_t>& steps, double base,
                        const OptionalDType& given) {
  const DType dtype = spaced_dtype(start, end, given);
  Spacing exponents = spacing(call, start, end, steps, dtype);
  // Only the powers become integers. Their exponents keep their fractions.
  if (is_integral(dtype) && exponents.start.is_known() && exponents.end.is_known())
    exponents = spacing(call, start, end, steps, kDefaultFloat);
  const bool has_logarithm = base >= smallest_normal(exponents.start.dtype) &&
                             base <= float_format(exponents.start.dtype).largest;
  // A single point is computed as a Python number, which need not fit.
  if (exponents.count == 1) {
    const double power = has_logarithm ? std::pow(base, as_real(start.item())) : HUGE_VAL;
    if (!fits(exact(DType::Float64, std::min(power, DBL_MAX)), dtype))
      call.may_reject(Exemption::ScalarOutOfRange);
  }
  return call.compute(
      allocate(dtype, {exponents.count}), ATENFUZZ_KERNEL(const Index& at) {
        if (!has_logarithm) return unspecified(dtype, Exemption::OutsideDomain);
        return truncated_to(dtype, power_of(base, exponents[at[0]]));
      });
}

}  // namespace

void define_linspace(Registry& registry) {
  define(registry, "linspace", "start end steps dtype", linspace, Writes::Factory);
  define(registry, "logspace", "start end steps base dtype", logspace, Writes::Factory);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
