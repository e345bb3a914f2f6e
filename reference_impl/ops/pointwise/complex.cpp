// The operators that take complex numbers apart and put them together.
#include <cmath>
#include <numbers>

#include "reference_impl/core/elementary.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/table.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ATENFUZZ_HOST_DEVICE Element conjugated(const Element& z) {
  return is_complex(z.dtype) ? exact(z.dtype, conjugate(z.complex())) : z;
}

ATENFUZZ_HOST_DEVICE Element real_part(const Element& z) {
  return is_complex(z.dtype) ? exact(real_dtype(z.dtype), z.real()) : z;
}

ATENFUZZ_HOST_DEVICE Element angle(const Element& z) {
  const DType dtype = real_dtype(z.dtype);
  if (!is_complex(z.dtype)) {
    if (z.is_nan()) return z;
    if (z.real() == 0 && std::signbit(z.real())) return unspecified(dtype, Exemption::AtAJump);
    return z.is_negative() ? approximately(dtype, std::numbers::pi, 1) : exact(dtype, 0.0);
  }
  const bool is_on_cut = z.value.imag == 0 && std::signbit(z.real()) && !z.is_nan();
  if (is_on_cut) return unspecified(dtype, Exemption::AtAJump);
  return approximately(dtype, phase(z.complex()), 6);
}

ExpectedTensor imaginary_part(Call& call, const Tensor& self) {
  require(is_complex(self.dtype), "self is not complex");
  return Pointwise(call, {self}, Domain::All, Yields::RealPart)
      .compute<1>(
          ATENFUZZ_KERNEL(const Element& z) { return exact(real_dtype(z.dtype), z.value.imag); });
}

/// A real tensor has been its own real part since 1.11.
ExpectedTensor take_real_part(Call& call, const Tensor& self) {
  if (call.release() < Release{1, 11, 0}) require(is_complex(self.dtype), "self is not complex");
  return Pointwise(call, {self}, Domain::All, Yields::RealPart)
      .compute<1>(ATENFUZZ_KERNEL(const Element& z) { return real_part(z); });
}

Pointwise plan_coordinates(Call& call, const Tensor& first, const Tensor& second) {
  require(is_floating(first.dtype) && is_floating(second.dtype), "a coordinate is not a float");
  require(first.dtype == second.dtype, "the coordinates differ in dtype");
  if (item_size(first.dtype) == 2) decline("the reference does not compute with this dtype");
  return {call, {first, second}, Domain::Floats, Yields::Complex};
}

ExpectedTensor from_cartesian(Call& call, const Tensor& real, const Tensor& imag) {
  const DType dtype = complex_dtype(real.dtype);
  return plan_coordinates(call, real, imag)
      .compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& y) {
        return exact(dtype, Complex{x.real(), y.real()});
      });
}

ExpectedTensor from_polar(Call& call, const Tensor& abs, const Tensor& angle) {
  const DType dtype = complex_dtype(abs.dtype);
  return plan_coordinates(call, abs, angle)
      .compute<2>(ATENFUZZ_KERNEL(const Element& radius, const Element& turn) {
        if (radius.is_negative()) return unspecified(dtype, Exemption::OutsideDomain);
        if (!radius.is_finite() || !turn.is_finite()) {
          return unspecified(dtype, Exemption::ComplexNonFinite);
        }
        return rounded(dtype, radius.real() * unit_circle(turn.real()), 0, 10);
      });
}

}  // namespace

void define_complex(Registry& registry) {
  using enum Domain;
  ATENFUZZ_UNARY("conj_physical", conjugated(x), All);
  ATENFUZZ_UNARY("angle", angle(x), ToFloat, Yields::RealPart);
  ATENFUZZ_UNARY("isreal", boolean(x.value.imag == 0), All, Yields::Bool);
  define(registry, "real", "self", take_real_part);
  define(registry, "imag", "self", imaginary_part);
  define(registry, "complex", "real imag", from_cartesian);
  define(registry, "polar", "abs angle", from_polar);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
