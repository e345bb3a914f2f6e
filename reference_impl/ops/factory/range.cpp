// Evenly spaced values: arange, range, linspace and logspace.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/ops/factory/factory.hpp"
#include "reference_impl/ops/pointwise/formula.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

double as_real(const Element& number) { return cast(number, DType::Float64).real(); }

bool is_whole_number(const Element& number) {
  return as_real(number) == std::floor(as_real(number));
}

struct Progression {
  Element start;
  Element end;
  Element step;

  /// The rules are those of arange_check_bounds, in ATen's RangeUtils.h.
  Progression(const std::optional<Scalar>& first, const Scalar& last,
              const std::optional<Scalar>& stride)
      : start(first ? first->item() : whole(DType::Int64, 0)),
        end(last.item()),
        step(stride.value_or(Scalar::one()).item()) {
    if (is_complex(start.dtype) || is_complex(end.dtype) || is_complex(step.dtype)) {
      leave_unspecified(Exemption::UndefinedForDType);
    }
    require(!step.is_zero() && !step.is_nan(), "the step is zero or not a number");
    require(start.is_finite() && end.is_finite(), "a limit is not finite");
    require(span() == 0 || (span() < 0) == step.is_negative(), "the step leads away from the end");
  }

  [[nodiscard]] bool is_of_integers() const {
    return is_integral(start.dtype) && is_integral(end.dtype) && is_integral(step.dtype);
  }

  [[nodiscard]] double span() const {
    if (std::max(std::fabs(as_real(start)), std::fabs(as_real(end))) > 0x1p52) {
      decline("a limit is too large to count up to in double");
    }
    return as_real(end) - as_real(start);
  }

  /// How many steps lead from the start to the end.
  [[nodiscard]] double steps() const { return span() / as_real(step); }
};

ExpectedTensor first_terms(Call& call, const Progression& terms, double count, DType dtype) {
  if (dtype == DType::Bool || is_complex(dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const bool are_whole = is_whole_number(terms.start) && is_whole_number(terms.step);
  if (is_integral(dtype) && !(are_whole && is_whole_number(terms.end))) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  for (const Element& number : {terms.start, terms.end, terms.step}) {
    if (!fits(number, dtype)) call.may_reject(Exemption::ScalarOutOfRange);
  }
  if (count > kMaxElements) decline("an output has too many elements");
  const DType working = is_integral(dtype) ? DType::Int64 : dtype;
  const Element start = convert(terms.start, working);
  const Element step = convert(terms.step, working);
  return call.compute(
      allocate(dtype, {static_cast<std::int64_t>(count)}), ATENFUZZ_KERNEL(const Index& at) {
        const Element term = start + (step * convert(whole(DType::Int64, at[0]), working));
        if (!is_integral(dtype) || !term.is_known()) return term;
        return in_range(dtype, term.integer()) ? whole(dtype, term.integer())
                                               : unspecified(dtype, Exemption::ScalarOutOfRange);
      });
}

ExpectedTensor arange(Call& call, const std::optional<Scalar>& start, const Scalar& end,
                      const std::optional<Scalar>& step, const OptionalDType& dtype) {
  const Progression terms(start, end, step);
  return first_terms(call, terms, std::ceil(terms.steps()),
                     dtype.value_or(terms.is_of_integers() ? DType::Int64 : kDefaultFloat));
}

ExpectedTensor closed_range(Call& call, const Scalar& start, const Scalar& end,
                            const std::optional<Scalar>& step, const OptionalDType& dtype) {
  const Progression terms(start, end, step);
  // Unlike arange, it may count its steps in float.
  const double steps = terms.steps();
  const bool are_whole =
      is_whole_number(terms.start) && is_whole_number(terms.end) && is_whole_number(terms.step);
  const double reach = std::fabs(as_real(terms.start)) + std::fabs(as_real(terms.end));
  if ((!are_whole || reach > 0x1p24) &&
      std::fabs((steps - std::rint(steps)) * as_real(terms.step)) <= 4 * FLT_EPSILON * reach) {
    leave_unspecified(Exemption::AtAJump);
  }
  return first_terms(call, terms, std::floor(steps) + 1, dtype.value_or(kDefaultFloat));
}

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
  const bool has_fraction = !is_whole_number(start.item()) || !is_whole_number(end.item());
  if ((has_complex_end && !is_complex(dtype)) || (has_fraction && is_integral(dtype))) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  return dtype;
}

/// Before 1.11, `steps` could be left out.
Spacing spacing(const Operand& start, const Operand& end, const std::optional<std::int64_t>& steps,
                DType dtype) {
  require(steps.value_or(0) >= 0, "the number of steps is negative");
  if (!fits(start.item(), dtype) || !fits(end.item(), dtype)) {
    leave_unspecified(Exemption::ScalarOutOfRange);
  }
  const DType working = is_integral(dtype) ? kDefaultFloat : dtype;
  if (is_integral(dtype) && !(cast(end.item(), dtype) - cast(start.item(), dtype)).is_known()) {
    leave_unspecified(Exemption::IntermediateOverflow);
  }
  return {convert(start.item(), working), convert(end.item(), working), steps.value_or(100)};
}

ExpectedTensor linspace(Call& call, const Operand& start, const Operand& end,
                        const std::optional<std::int64_t>& steps, const OptionalDType& given) {
  const DType dtype = spaced_dtype(start, end, given);
  const Spacing points = spacing(start, end, steps, dtype);
  return call.compute(
      allocate(dtype, {points.count}),
      ATENFUZZ_KERNEL(const Index& at) { return truncated_to(dtype, points[at[0]]); });
}

ATENFUZZ_HOST_DEVICE Element power_of(double base, const Element& exponent) {
  const Element logarithm = rounded(exponent.dtype, std::log(base), epsilon(exponent.dtype), 3);
  const Element z = exponent * logarithm;
  if (!is_complex(z.dtype)) return exp_of(z);
  if (!z.is_known()) return z;
  if (!can_square(z.dtype, std::exp(z.real()))) {
    return unspecified(z.dtype, Exemption::IntermediateOverflow);
  }
  return rounded(z.dtype, exp(z.complex()), std::exp(z.real()) * std::expm1(z.error), 16);
}

ExpectedTensor logspace(Call& call, const Operand& start, const Operand& end,
                        const std::optional<std::int64_t>& steps, double base,
                        const OptionalDType& given) {
  const DType dtype = spaced_dtype(start, end, given);
  const Spacing exponents = spacing(start, end, steps, dtype);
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

void define_range(Registry& registry) {
  define(registry, "arange", "start end step dtype", arange, Writes::Factory);
  define(registry, "range", "start end step dtype", closed_range, Writes::Factory);
  define(registry, "linspace", "start end steps dtype", linspace, Writes::Factory);
  define(registry, "logspace", "start end steps base dtype", logspace, Writes::Factory);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
