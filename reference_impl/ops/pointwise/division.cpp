// Division with and without rounding, and the two remainders.
#include <cmath>
#include <optional>
#include <string>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/table.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The remainder with the sign of the dividend, which is always exact.
ATENFUZZ_OUT_OF_LINE Element truncated_remainder(const Element& x, const Element& y) {
  if (is_integral(x.dtype)) {
    if (y.is_zero()) return unspecified(x.dtype, Exemption::IntegerDivisionByZero);
    return whole(x.dtype, y.integer() == -1 ? 0 : x.integer() % y.integer());
  }
  return exact(x.dtype, std::fmod(x.real(), y.real()));
}

/// Whether the floor of the quotient is one below its truncation.
ATENFUZZ_HOST_DEVICE bool floors_lower(const Element& remainder, const Element& divisor) {
  return !remainder.is_zero() && remainder.is_negative() != divisor.is_negative();
}

/// Python's `%`: the remainder with the sign of the divisor.
ATENFUZZ_HOST_DEVICE Element floored_remainder(const Element& x, const Element& y) {
  const Element remainder = truncated_remainder(x, y);
  return floors_lower(remainder, y) ? remainder + y : remainder;
}

/// The truncation of the exact quotient, less `lower`. Where the spacing of the dtype that it is
/// computed in nears one, rounding errors reach the next integer.
ATENFUZZ_HOST_DEVICE Element whole_quotient(const Element& x, const Element& y,
                                            const Element& remainder, int lower) {
  const double quotient = std::rint((x.real() - remainder.real()) / y.real()) - lower;
  const DType held = accumulator_dtype(x.dtype);
  if (8 * epsilon(held) * std::fabs(quotient) < 1) return convert(exact(held, quotient), x.dtype);
  return rounded(x.dtype, quotient, 1, 4);
}

ATENFUZZ_OUT_OF_LINE Element truncated_quotient(const Element& x, const Element& y) {
  if (is_integral(x.dtype)) {
    if (y.is_zero()) return unspecified(x.dtype, Exemption::IntegerDivisionByZero);
    if (y.integer() == -1) return -x;
    return detail::integer_result(x.dtype, x.integer() / y.integer(), false);
  }
  const Element quotient = x / y;
  if (!quotient.is_known() || !x.is_finite() || !y.is_finite() || y.is_zero()) return quotient;
  // The quotient may be rounded, up to an integer, before it is truncated.
  return either(whole_quotient(x, y, truncated_remainder(x, y), 0),
                exact(x.dtype, std::trunc(nearest(x.dtype, quotient.real()))));
}

/// Python's `//`.
ATENFUZZ_OUT_OF_LINE Element floored_quotient(const Element& x, const Element& y) {
  const Element remainder = truncated_remainder(x, y);
  const int lower = floors_lower(remainder, y) ? 1 : 0;
  if (is_integral(x.dtype)) return truncated_quotient(x, y) - whole(x.dtype, lower);
  if (y.is_zero()) return x / y;
  // An infinite dividend gives NaN in Python, and infinity by the documented formula.
  if (remainder.is_nan()) return either(remainder, x / y);
  return whole_quotient(x, y, remainder, lower);
}

ExpectedTensor rounded_division(Call& call, const Operand& self, const Operand& other,
                                bool floors) {
  return Pointwise(call, {self, other}, Domain::RealNumbers)
      .compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& y) {
        return floors ? floored_quotient(x, y) : truncated_quotient(x, y);
      });
}

ExpectedTensor divide(Call& call, const Operand& self, const Operand& other,
                      const std::optional<std::string>& rounding_mode) {
  if (!rounding_mode) {
    return Pointwise(call, {self, other}, Domain::ToFloat)
        .compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& y) { return x / y; });
  }
  require(rounding_mode == "floor" || rounding_mode == "trunc", "rounding_mode is unknown");
  return rounded_division(call, self, other, rounding_mode == "floor");
}

/// Until 1.13 it truncated, and its documentation said so.
ExpectedTensor floor_divide(Call& call, const Operand& self, const Operand& other) {
  return rounded_division(call, self, other, call.release() >= Release{1, 13});
}

}  // namespace

void define_division(Registry& registry) {
  define(registry, "div", "self other rounding_mode", divide, Writes::Arithmetic);
  define(registry, "floor_divide", "self other", floor_divide, Writes::Pointwise);
  ATENFUZZ_BINARY("fmod", truncated_remainder(x, y), Domain::RealNumbers);
  ATENFUZZ_BINARY("remainder", floored_remainder(x, y), Domain::RealNumbers);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
