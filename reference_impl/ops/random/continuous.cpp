// Draws from continuous distributions. The rules for their parameters are those of ATen's
// DistributionTemplates.h.
#include <cmath>
#include <optional>

#include "reference_impl/ops/random/sample.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// A draw is further out than this less often than once in 10^22 times.
constexpr double kMostDeviations = 10;
constexpr double kMostLifetimes = 52;

Blank of_fractions(Blank blank) {
  if (is_integral(blank.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return blank;
}

Blank of_reals(const Tensor& self) {
  if (!is_floating(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return Blank(self);
}

/// An interval whose limits were computed in the dtype, and so may have been rounded outward.
Support rounded_outward(DType dtype, double lowest, double highest) {
  const double size = std::fabs(lowest) + std::fabs(highest);
  if (!(size < float_format(dtype).largest)) return {std::nan("")};
  const double slack = 4 * epsilon(dtype) * (size + smallest_normal(dtype));
  return {lowest - slack, highest + slack};
}

Support around(DType dtype, double mean, double deviation) {
  return rounded_outward(dtype, mean - (kMostDeviations * deviation),
                         mean + (kMostDeviations * deviation));
}

Outputs below_one(const Blank& blank) {
  return sample(of_fractions(blank), Support{0, std::nextafter(1.0, 0.0)});
}

Outputs standard_normal(const Blank& blank) {
  return sample(of_fractions(blank), around(blank.dtype, 0, 1));
}

template <Outputs (*Draw)(const Blank&)>
Outputs drawn_of_size(Call& /*call*/, const Integers& size, const OptionalDType& dtype) {
  return Draw({size, dtype.value_or(kDefaultFloat)});
}

template <Outputs (*Draw)(const Blank&)>
Outputs drawn_like(Call& /*call*/, const Tensor& self, const OptionalDType& dtype,
                   const OptionalFormat& format) {
  return Draw(Blank(self, dtype, format));
}

Outputs uniform(Call& call, const Tensor& self, double from, double to) {
  const Blank blank = of_fractions(Blank(self));
  require(from <= to, "from is above to");
  const double largest = float_format(self.dtype).largest;
  if (from < -largest || to > largest || to - from > largest) {
    call.may_reject(Exemption::ScalarOutOfRange);
  }
  return sample(blank, Support{nearest(self.dtype, from), nearest(self.dtype, to)});
}

Outputs normal_of(const Blank& blank, double mean, double deviation) {
  require(deviation >= 0, "std is negative");
  // Nothing says whether the mean of complex numbers is that of both their parts.
  if (is_complex(blank.dtype))
    return sample(blank, around(blank.dtype, 0, deviation + std::fabs(mean)));
  return sample(of_fractions(blank), around(blank.dtype, mean, deviation));
}

Outputs normal_like(Call& /*call*/, const Tensor& self, double mean, double deviation) {
  return normal_of(Blank(self), mean, deviation);
}

Outputs normal_of_size(Call& /*call*/, double mean, double deviation, const Integers& size,
                       const OptionalDType& dtype) {
  return normal_of({size, dtype.value_or(kDefaultFloat)}, mean, deviation);
}

Outputs normal(Call& call, const RealOperand& mean, const RealOperand& deviation) {
  const DType dtype = mean.is_number() ? deviation.dtype : mean.dtype;
  if (!is_floating(dtype)) leave_unspecified(Exemption::UndefinedForDType);
  if (!deviation.is_number() && deviation.dtype != dtype) {
    if (promote_types(dtype, deviation.dtype) != dtype) {
      leave_unspecified(Exemption::UndocumentedPromotion);
    }
    call.may_reject(Exemption::UndocumentedPromotion);
  }
  if (mean.is_number()) call.may_reject_unless_fits(mean, dtype);
  require_each(deviation, [](double value) { return value >= 0; }, "std is negative");
  // The documentation asks for as many elements in each, and the implementation that they
  // broadcast.
  const auto shape = broadcast(mean.shape, deviation.shape);
  if (!shape) leave_unspecified(Exemption::UndocumentedCall);
  const View means = parameter_view(mean, *shape);
  const View deviations = parameter_view(deviation, *shape);
  return sample({*shape, dtype}, [=](const Index& at) {
    return around(dtype, means[at].real(), as_real(deviations[at]));
  });
}

Outputs log_normal(Call& /*call*/, const Tensor& self, double mean, double deviation) {
  require(deviation > 0, "std is not positive");
  const Support exponent = around(self.dtype, mean, deviation);
  const Support power = rounded_outward(self.dtype, 0, std::exp(exponent.highest));
  return sample(of_reals(self),
                Support{std::isnan(exponent.lowest) ? exponent.lowest : 0, power.highest});
}

Outputs exponential(Call& /*call*/, const Tensor& self, double rate) {
  require(rate > 0, "lambd is not positive");
  return sample(of_reals(self),
                Support{0, rounded_outward(self.dtype, 0, kMostLifetimes / rate).highest});
}

/// Its tails are so heavy that anything but a NaN can be drawn.
Outputs cauchy(Call& /*call*/, const Tensor& self, double median, double sigma) {
  require(sigma > 0, "sigma is not positive");
  const Support middle = around(self.dtype, median, sigma);
  return sample(of_reals(self), std::isnan(middle.lowest) ? middle : Support{});
}

}  // namespace

void define_continuous(Registry& registry) {
  define(registry, "rand", "size dtype", drawn_of_size<below_one>, Writes::Factory);
  define(registry, "randn", "size dtype", drawn_of_size<standard_normal>, Writes::Factory);
  define(registry, "rand_like", "self dtype memory_format", drawn_like<below_one>);
  define(registry, "randn_like", "self dtype memory_format", drawn_like<standard_normal>);
  define(registry, "uniform", "self from to", uniform);
  define(registry, "normal", "self mean std", normal_like);
  define(registry, "normal", "mean std size dtype", normal_of_size, Writes::Factory);
  define(registry, "normal", "mean std", normal);
  define(registry, "log_normal", "self mean std", log_normal);
  define(registry, "exponential", "self lambd", exponential);
  define(registry, "cauchy", "self median sigma", cauchy);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
