// The spread of a sample: var, std, var_mean and std_mean.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "reference_impl/ops/reduction/magnitude.hpp"
#include "reference_impl/ops/reduction/reduction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// In the dtype of the accumulator, as are the statistics that follow.
ATENFUZZ_OUT_OF_LINE Element sample_mean(const View& slice) {
  const DType dtype = accumulator_dtype(slice.dtype);
  Sum sum(dtype);
  for (std::int64_t i = 0; i < slice.count(); ++i) sum.include(convert(slice.flat(i), dtype));
  return sum.mean();
}

/// The error of the mean enters every term, which leaves room for Welford's method too.
ATENFUZZ_OUT_OF_LINE Element squared_deviations(const View& slice) {
  const DType dtype = accumulator_dtype(real_dtype(slice.dtype));
  if (slice.count() == 1 && slice.flat(0).is_finite()) return whole(dtype, 0);
  const Element mean = sample_mean(slice);
  Sum sum(dtype);
  for (std::int64_t i = 0; i < slice.count(); ++i) {
    sum.include(magnitude_power(magnitude_of(convert(slice.flat(i), mean.dtype) - mean), 2));
  }
  return sum.result();
}

ATENFUZZ_HOST_DEVICE Element sample_variance(const View& slice, double correction) {
  const DType dtype = accumulator_dtype(real_dtype(slice.dtype));
  // The mean of nothing is NaN, but the formula divides an empty sum by a positive number.
  if (slice.count() == 0 && correction < 0) return unspecified(dtype, Exemption::EvaluationOrder);
  const double freedom = std::max(static_cast<double>(slice.count()) - correction, 0.0);
  // A correction that is not whole may be rounded before it is subtracted.
  const double error = correction == std::trunc(correction)
                           ? 0
                           : epsilon(dtype) * (static_cast<double>(slice.count()) + freedom);
  const Element divisor{{0, freedom, 0}, error, DType::Float64};
  const Element deviations = squared_deviations(slice);
  // The parts of a complex number may be divided apart, and one of them may be zero.
  if (is_complex(slice.dtype) && freedom == 0 && slice.count() > 1) {
    return unspecified(dtype, Exemption::ComplexNonFinite);
  }
  return deviations / convert(divisor, dtype);
}

struct Statistic {
  std::string_view name;
  double exponent;  // of the variance
  bool returns_mean;
};

Outputs spread(Call& call, const Statistic& statistic, const Tensor& self,
               const std::optional<Integers>& dim, double correction, bool keepdim) {
  require(!is_integral(self.dtype), "self is not floating or complex");
  const Reduction plan(call, self, reduced_dims(self, dim), keepdim);
  if (!std::isfinite(correction)) leave_unspecified(Exemption::UndocumentedCall);
  if (std::fabs(correction) >= 0x1p62) leave_unspecified(Exemption::ScalarOutOfRange);
  const double exponent = statistic.exponent;
  Outputs outputs = outputs_of(plan.compute(
      real_dtype(self.dtype), ATENFUZZ_KERNEL(const View& slice) {
        return convert(magnitude_power(sample_variance(slice, correction), exponent),
                       real_dtype(slice.dtype));
      }));
  if (statistic.returns_mean) {
    outputs.tensors.push_back(plan.compute(
        self.dtype,
        ATENFUZZ_KERNEL(const View& slice) { return convert(sample_mean(slice), slice.dtype); }));
  }
  return outputs;
}

// The three ways in which a schema gives the correction.

double correction_from(bool unbiased) { return unbiased ? 1 : 0; }

double correction_from(std::optional<std::int64_t> correction) {
  return static_cast<double>(correction.value_or(1));
}

double correction_from(const std::optional<Scalar>& correction) {
  if (correction && is_complex(correction->dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return correction ? unrounded(correction->item(), DType::Float64).real() : 1;
}

template <class Correction>
void define_spread(Registry& registry, const Statistic& statistic, std::string_view parameters) {
  define_taking<Tensor, std::optional<Integers>, Correction, bool>(
      registry, statistic.name, parameters,
      [statistic](Call& call, const Tensor& self, const std::optional<Integers>& dim,
                  const Correction& correction, bool keepdim) {
        return spread(call, statistic, self, dim, correction_from(correction), keepdim);
      },
      Writes::Whole);
}

}  // namespace

void define_variance(Registry& registry) {
  for (const Statistic& statistic :
       {Statistic{"var", 1, false}, Statistic{"std", 0.5, false}, Statistic{"var_mean", 1, true},
        Statistic{"std_mean", 0.5, true}}) {
    define_spread<std::optional<Scalar>>(registry, statistic, "self dim correction keepdim");
    define_spread<std::optional<std::int64_t>>(registry, statistic, "self dim correction keepdim");
    define_spread<bool>(registry, statistic, "self dim unbiased keepdim");
  }
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
