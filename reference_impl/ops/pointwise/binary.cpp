// The table of pointwise operators of two operands.
#include <cmath>
#include <cstdint>
#include <utility>

#include "reference_impl/core/elementary.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/table.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ATENFUZZ_HOST_DEVICE Element from_bits(DType dtype, std::int64_t bits) {
  return whole(dtype, wrap_around(dtype, bits));
}

ATENFUZZ_HOST_DEVICE bool is_shift_count(const Element& count) {
  return 0 <= count.integer() && count.integer() < std::int64_t{8} * item_size(count.dtype);
}

ATENFUZZ_HOST_DEVICE Element shift_left(const Element& x, const Element& count) {
  if (!is_shift_count(count)) return unspecified(x.dtype, Exemption::ShiftCount);
  return from_bits(x.dtype, x.integer() << count.integer());
}

ATENFUZZ_HOST_DEVICE Element shift_right(const Element& x, const Element& count) {
  if (!is_shift_count(count)) return unspecified(x.dtype, Exemption::ShiftCount);
  return from_bits(x.dtype, x.integer() >> count.integer());
}

ATENFUZZ_HOST_DEVICE Element copy_sign(const Element& x, const Element& y) {
  if (y.is_nan()) return unspecified(x.dtype, Exemption::SignOfNan);
  Element result = exact(x.dtype, std::copysign(x.real(), y.real()));
  result.state = Element::State::KnownWithSign;
  return result;
}

ATENFUZZ_HOST_DEVICE Element step_function(const Element& x, const Element& at_zero) {
  if (x.is_nan()) return x;
  return x.is_zero() ? at_zero : whole(x.dtype, x.is_negative() ? 0 : 1);
}

/// Euclid's algorithm. The signs stay until the end, since the lowest integer has no absolute
/// value.
ATENFUZZ_OUT_OF_LINE Element greatest_divisor(const Element& x, const Element& y) {
  std::int64_t a = x.integer();
  std::int64_t b = y.integer();
  while (b != 0) a = std::exchange(b, b == -1 ? 0 : a % b);
  return a < 0 ? -whole(x.dtype, a) : whole(x.dtype, a);
}

ATENFUZZ_HOST_DEVICE Element least_multiple(const Element& x, const Element& y) {
  const Element divisor = greatest_divisor(x, y);
  if (divisor.is_zero()) return divisor;
  const Element multiple = whole(x.dtype, x.integer() / divisor.integer()) * y;
  return multiple.is_negative() ? -multiple : multiple;
}

ExpectedTensor heaviside(Call& call, const Tensor& self, const Tensor& values) {
  if (self.dtype != values.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  return Pointwise(call, {self, values}, Domain::Real)
      .compute<2>(
          ATENFUZZ_KERNEL(const Element& x, const Element& y) { return step_function(x, y); });
}

}  // namespace

void define_binary(Registry& registry) {
  using enum Domain;

  ATENFUZZ_BINARY("mul", x * y, All, Yields::Same, Writes::Arithmetic);
  ATENFUZZ_BINARY("true_divide", x / y, ToFloat, Yields::Same, Writes::Arithmetic);

  ATENFUZZ_BINARY("maximum", maximum(x, y), Real);
  ATENFUZZ_BINARY("minimum", minimum(x, y), Real);
  ATENFUZZ_BINARY("max", maximum(x, y), Real);
  ATENFUZZ_BINARY("min", minimum(x, y), Real);
  ATENFUZZ_BINARY("fmax", x < y || x.is_nan() ? y : x, Real);
  ATENFUZZ_BINARY("fmin", y < x || x.is_nan() ? y : x, Real);

  ATENFUZZ_BINARY("atan2", approximately(x.dtype, std::atan2(x.real(), y.real()), 6), ToRealFloat);
  ATENFUZZ_BINARY("hypot", approximately(x.dtype, std::hypot(x.real(), y.real()), 4), Floats);
  ATENFUZZ_BINARY("copysign", copy_sign(x, y), ToRealFloat);
  ATENFUZZ_BINARY("gcd", greatest_divisor(x, y), Shiftable);
  ATENFUZZ_BINARY("lcm", least_multiple(x, y), Shiftable);
  define(registry, "heaviside", "self values", heaviside, Writes::Pointwise);

  ATENFUZZ_BINARY("eq", boolean(x == y), All, Yields::Bool);
  ATENFUZZ_BINARY("ne", boolean(x != y), All, Yields::Bool);
  ATENFUZZ_BINARY("lt", boolean(x < y), Real, Yields::Bool);
  ATENFUZZ_BINARY("le", boolean(x <= y), Real, Yields::Bool);
  ATENFUZZ_BINARY("gt", boolean(y < x), Real, Yields::Bool);
  ATENFUZZ_BINARY("ge", boolean(y <= x), Real, Yields::Bool);

  ATENFUZZ_BINARY("logical_and", boolean(!x.is_zero() && !y.is_zero()), All, Yields::Bool);
  ATENFUZZ_BINARY("logical_or", boolean(!x.is_zero() || !y.is_zero()), All, Yields::Bool);
  ATENFUZZ_BINARY("logical_xor", boolean(x.is_zero() != y.is_zero()), All, Yields::Bool);

  ATENFUZZ_BINARY("bitwise_and", from_bits(x.dtype, x.integer() & y.integer()), Bits);
  ATENFUZZ_BINARY("bitwise_or", from_bits(x.dtype, x.integer() | y.integer()), Bits);
  ATENFUZZ_BINARY("bitwise_xor", from_bits(x.dtype, x.integer() ^ y.integer()), Bits);
  ATENFUZZ_BINARY("bitwise_left_shift", shift_left(x, y), Shiftable);
  ATENFUZZ_BINARY("bitwise_right_shift", shift_right(x, y), Shiftable);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
