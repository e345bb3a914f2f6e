// The operators that are about how floats are represented and rounded.
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/formula.hpp"
#include "reference_impl/ops/pointwise/table.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ATENFUZZ_HOST_DEVICE Element next_after(const Element& x, const Element& toward) {
  if (x.is_nan() || toward.is_nan()) return x + toward;
  if (x == toward) return toward;
  if (x.dtype == DType::Float64) return exact(x.dtype, std::nextafter(x.real(), toward.real()));
  if (!x.is_finite()) return exact(x.dtype, std::copysign(float_format(x.dtype).largest, x.real()));
  // The spacing is that of the binade which a slight move toward the target enters.
  const double direction = x < toward ? 1 : -1;
  const double entered = std::fabs(std::nextafter(x.real(), direction * HUGE_VAL));
  const int exponent = std::ilogb(std::max(entered, smallest_normal(x.dtype)));
  const double spacing = epsilon(x.dtype) * power_of_two(exponent);
  return exact(x.dtype, nearest(x.dtype, x.real() + (direction * spacing)));
}

Outputs split_float(Call& call, const Tensor& self) {
  require(is_floating(self.dtype), "self is not of floats");
  const View input = call.view(self);
  const auto part = [&](DType dtype) {
    return call.compute(
        allocate(dtype, self.shape), ATENFUZZ_KERNEL(const Index& at) {
          const Element x = input[at];
          int exponent = 0;
          const double mantissa = std::frexp(x.real(), &exponent);
          if (dtype == x.dtype) return exact(dtype, mantissa);
          return x.is_finite() ? whole(dtype, exponent)
                               : unspecified(dtype, Exemption::OutsideDomain);
        });
  };
  return outputs_of(part(self.dtype), part(DType::Int32));
}

/// x · 2^exponent, which may be in range although the power is not.
ATENFUZZ_HOST_DEVICE Element times_power_of_two(const Element& x, const Element& exponent) {
  if (!exponent.is_finite()) return x * exact(x.dtype, std::exp2(exponent.real()));
  if (!x.is_finite()) return x;
  const double steps = std::fmin(std::fmax(std::floor(exponent.real()), -4096), 4096);
  const double fraction = exponent.real() - std::floor(exponent.real());
  int own_steps = 0;
  const double mantissa = std::frexp(x.real(), &own_steps) * std::exp2(fraction);
  return approximately(x.dtype, std::ldexp(mantissa, own_steps + static_cast<int>(steps)), 4);
}

ExpectedTensor scale_by_power_of_two(Call& call, const Tensor& self, const Tensor& other) {
  // The power may be formed first, in a dtype of its own, which then takes part in promotion.
  const bool outranks_power =
      self.dtype == DType::Float32 || (self.dtype == DType::Float64 && self.rank() > 0);
  if (self.dtype != other.dtype && !(is_integral(other.dtype) && outranks_power)) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  return Pointwise(call, {self, other}, Domain::ToRealFloat)
      .compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& exponent) {
        return times_power_of_two(x, exponent);
      });
}

/// The documentation allows the error, and the overflow, of scaling by a power of ten.
ExpectedTensor round_to_decimals(Call& call, const Tensor& self,
                                 const std::optional<std::int64_t>& decimals) {
  const auto places = static_cast<double>(decimals.value_or(0));
  const double power = std::pow(10, std::fabs(places));
  if (decimals && is_integral(self.dtype)) call.may_reject(Exemption::UndefinedForDType);
  // Nothing says whether an integer that is rounded to tens stays an integer.
  if (places != 0 && is_integral(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return Pointwise(call, {self}, places == 0 ? Domain::RealNumbers : Domain::Floats)
      .compute<1>(ATENFUZZ_KERNEL(const Element& x) {
        if (places == 0) return is_integral(x.dtype) ? x : exact(x.dtype, std::rint(x.real()));
        const Element factor = approximately(x.dtype, power, 1);
        const Element count = monotonic(places > 0 ? x * factor : x / factor, 0,
                                        [](double scaled) { return std::rint(scaled); });
        return places > 0 ? count / factor : count * factor;
      });
}

ExpectedTensor nan_to_num(Call& call, const Tensor& self, const std::optional<double>& nan,
                          const std::optional<double>& posinf,
                          const std::optional<double>& neginf) {
  const double largest = float_format(self.dtype).largest;
  const double for_nan = nan.value_or(0);
  const double for_above = posinf.value_or(largest);
  const double for_below = neginf.value_or(-largest);
  return Pointwise(call, {self}, Domain::All).compute<1>(ATENFUZZ_KERNEL(const Element& x) {
    if (x.is_finite()) return x;
    const auto replaced = [&](double part) {
      if (std::isfinite(part)) return part;
      return std::isnan(part) ? for_nan : part > 0 ? for_above : for_below;
    };
    const Complex value{replaced(x.value.real), replaced(x.value.imag)};
    return convert(exact(DType::Complex128, value), x.dtype);
  });
}

ExpectedTensor isclose(Call& call, const Tensor& self, const Tensor& other, double rtol,
                       double atol, bool equal_nan) {
  if (self.dtype != other.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  require(rtol >= 0 && atol >= 0, "a tolerance is negative");
  return Pointwise(call, {self, other}, Domain::All, Yields::Bool)
      .compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& y) {
        if (x == y) return boolean(true);
        if (!x.is_finite() || !y.is_finite()) return boolean(equal_nan && x.is_nan() && y.is_nan());
        const DType dtype = is_integral(x.dtype) ? DType::Float32 : x.dtype;
        const Element target = convert(y, dtype);
        const Element gap = convert(x, dtype) - target;
        const Element size = rounded(real_dtype(dtype), target.magnitude(), target.error, 4);
        const Element allowed = atol + (rtol * size);
        if (!gap.is_known() || !allowed.is_known() || allowed.is_nan()) {
          return unspecified(DType::Bool, Exemption::IntermediateOverflow);
        }
        const double margin = allowed.real() - gap.magnitude();
        const bool is_clear = std::fabs(margin) > allowed.error + (4 * gap.error);
        return is_clear ? boolean(margin > 0) : unspecified(DType::Bool, Exemption::AtAJump);
      });
}

}  // namespace

void define_floats(Registry& registry) {
  ATENFUZZ_BINARY("nextafter", next_after(x, y), Domain::Floats);
  define(registry, "frexp", "self", split_float);
  define(registry, "ldexp", "self other", scale_by_power_of_two, Writes::Pointwise);
  define(registry, "round", "self decimals", round_to_decimals, Writes::Pointwise);
  define(registry, "nan_to_num", "self nan posinf neginf", nan_to_num);
  define(registry, "isclose", "self other rtol atol equal_nan", isclose);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
