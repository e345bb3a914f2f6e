// The terms of an arithmetic progression up to a limit: arange and range.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/ops/factory/factory.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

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
    const bool is_still = is_of_integers() ? start.integer() == end.integer() : span() == 0;
    const bool descends = is_of_integers() ? end.integer() < start.integer() : span() < 0;
    require(is_still || descends == step.is_negative(), "the step leads away from the end");
    if (!step.is_finite()) leave_unspecified(Exemption::UndocumentedCall);
  }

  [[nodiscard]] bool is_of_integers() const {
    return is_integral(start.dtype) && is_integral(end.dtype) && is_integral(step.dtype);
  }

  [[nodiscard]] bool is_of_whole_numbers() const {
    return is_whole_number(start) && is_whole_number(end) && is_whole_number(step);
  }

  [[nodiscard]] double span() const {
    if (std::max(std::fabs(as_real(start)), std::fabs(as_real(end))) > 0x1p52) {
      decline("a limit is too large to count up to in double");
    }
    return as_real(end) - as_real(start);
  }

  /// How many steps lead from the start to the end.
  [[nodiscard]] double steps() const { return span() / as_real(step); }

  /// How many terms come before the end. Integers are counted exactly, however large.
  [[nodiscard]] double count_before_end(DType dtype) const {
    std::int64_t length = 0;
    if (dtype != DType::Int64 || !is_of_integers() || step.integer() == -1 ||
        __builtin_sub_overflow(end.integer(), start.integer(), &length))
      return std::ceil(steps());
    const std::int64_t whole_steps = length / step.integer();
    return static_cast<double>(whole_steps) + (length % step.integer() == 0 ? 0 : 1);
  }
};

ExpectedTensor first_terms(Call& call, const Progression& terms, double count, DType dtype) {
  if (dtype == DType::Bool || is_complex(dtype)) call.may_reject(Exemption::UndefinedForDType);
  for (const Element& number : {terms.start, terms.end, terms.step}) {
    if (!fits(number, dtype)) call.may_reject(Exemption::ScalarOutOfRange);
  }
  if (count > kMaxElements) decline("an output has too many elements");
  // A fraction may be dropped from the start and the step, or from each term.
  const bool drops_fractions =
      is_integral(dtype) && !(is_whole_number(terms.start) && is_whole_number(terms.step));
  if (drops_fractions) call.may_reject(Exemption::UndocumentedPromotion);
  const double origin = as_real(terms.start);
  const double stride = as_real(terms.step);
  const DType working = is_integral(dtype) ? DType::Int64 : dtype;
  const Element start = convert(terms.start, working);
  const Element step = convert(terms.step, working);
  return call.compute(
      allocate(dtype, {static_cast<std::int64_t>(count)}), ATENFUZZ_KERNEL(const Index& at) {
        Element term =
            at[0] == 0 ? start : start + (step * convert(whole(DType::Int64, at[0]), working));
        if (drops_fractions) {
          const Element late =
              exact(DType::Float64, origin + (stride * static_cast<double>(at[0])));
          term = either(term, cast(late, working), Exemption::UndocumentedPromotion);
        }
        if (!is_integral(dtype) || !term.is_known()) return term;
        return in_range(dtype, term.integer()) ? whole(dtype, term.integer())
                                               : unspecified(dtype, Exemption::ScalarOutOfRange);
      });
}

ExpectedTensor arange(Call& call, const std::optional<Scalar>& start, const Scalar& end,
                      const std::optional<Scalar>& step, const OptionalDType& dtype) {
  const Progression terms(start, end, step);
  const DType chosen = dtype.value_or(terms.is_of_integers() ? DType::Int64 : kDefaultFloat);
  return first_terms(call, terms, terms.count_before_end(chosen), chosen);
}

ExpectedTensor closed_range(Call& call, const Scalar& start, const Scalar& end,
                            const std::optional<Scalar>& step, const OptionalDType& dtype) {
  const Progression terms(start, end, step);
  // Unlike arange, it may count its steps in float.
  const double steps = terms.steps();
  const double reach = std::fabs(as_real(terms.start)) + std::fabs(as_real(terms.end));
  if ((!terms.is_of_whole_numbers() || reach > 0x1p24) &&
      std::fabs((steps - std::rint(steps)) * as_real(terms.step)) <= 4 * FLT_EPSILON * reach) {
    leave_unspecified(Exemption::AtAJump);
  }
  return first_terms(call, terms, std::floor(steps) + 1, dtype.value_or(kDefaultFloat));
}

}  // namespace

void define_range(Registry& registry) {
  define(registry, "arange", "start end step dtype", arange, Writes::Factory);
  define(registry, "range", "start end step dtype", closed_range, Writes::Factory);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
