// The window functions of spectral analysis.
#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>

#include "reference_impl/ops/factory/factory.hpp"
#include "reference_impl/ops/pointwise/formula.hpp"
#include "reference_impl/ops/special/bessel.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The formula takes the position in the symmetric window, from 0 to 1.
template <class Formula>
ExpectedTensor window(Call& call, std::int64_t length, const std::optional<bool>& periodic,
                      const OptionalDType& given, const Formula& formula) {
  const Blank blank({length}, given.value_or(kDefaultFloat));
  const DType dtype = blank.dtype;
  require(!is_integral(dtype), "the dtype is not of floats");
  if (is_complex(dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const auto last = static_cast<double>(periodic.value_or(true) ? length : length - 1);
  return call.compute(
      allocate(dtype, blank.shape), ATENFUZZ_KERNEL(const Index& at) {
        if (length == 1) return whole(dtype, 1);
        return formula(constant(dtype, static_cast<double>(at[0])) / last);
      });
}

/// A constant, less one cosine, plus another of twice its frequency.
struct CosineSum {
  double level;
  double first;
  double second = 0;

  ATENFUZZ_HOST_DEVICE Element operator()(const Element& position) const {
    const Element angle = 2 * std::numbers::pi * position;
    return level - (first * cos_of(angle)) + (second * cos_of(2 * angle));
  }
};

struct Tent {
  ATENFUZZ_HOST_DEVICE Element operator()(const Element& position) const {
    return position.real() <= 0.5 ? 2 * position : 2 - (2 * position);
  }
};

struct Kaiser {
  double beta;

  ATENFUZZ_HOST_DEVICE Element operator()(const Element& position) const {
    const DType dtype = position.dtype;
    if (!position.is_known() || !approximately(dtype, std::exp(beta), 3).is_known()) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    const double x = 2 * beta * std::sqrt(position.real() * (1 - position.real()));
    const double value = std::exp(x - beta) * scaled_bessel_i(0, x) / scaled_bessel_i(0, beta);
    // I0 of a square root is smooth: the slope of its logarithm is at most beta² / 4.
    return std::isnan(value) ? exact(dtype, value)
                             : approximately(dtype, value, 64 + (2 * beta * beta));
  }
};

ExpectedTensor hann_window(Call& call, std::int64_t length, const std::optional<bool>& periodic,
                           const OptionalDType& dtype) {
  return window(call, length, periodic, dtype, CosineSum{0.5, 0.5});
}

ExpectedTensor hamming_window(Call& call, std::int64_t length, const std::optional<bool>& periodic,
                              const std::optional<double>& alpha, const std::optional<double>& beta,
                              const OptionalDType& dtype) {
  return window(call, length, periodic, dtype,
                CosineSum{alpha.value_or(0.54), beta.value_or(0.46)});
}

ExpectedTensor blackman_window(Call& call, std::int64_t length, const std::optional<bool>& periodic,
                               const OptionalDType& dtype) {
  return window(call, length, periodic, dtype, CosineSum{0.42, 0.5, 0.08});
}

ExpectedTensor bartlett_window(Call& call, std::int64_t length, const std::optional<bool>& periodic,
                               const OptionalDType& dtype) {
  return window(call, length, periodic, dtype, Tent{});
}

ExpectedTensor kaiser_window(Call& call, std::int64_t length, const std::optional<bool>& periodic,
                             const std::optional<double>& beta, const OptionalDType& dtype) {
  return window(call, length, periodic, dtype, Kaiser{std::fabs(beta.value_or(12))});
}

}  // namespace

void define_window(Registry& registry) {
  using enum Writes;
  define(registry, "hann_window", "window_length periodic dtype", hann_window, Factory);
  define(registry, "hamming_window", "window_length periodic alpha beta dtype", hamming_window,
         Factory);
  define(registry, "blackman_window", "window_length periodic dtype", blackman_window, Factory);
  define(registry, "bartlett_window", "window_length periodic dtype", bartlett_window, Factory);
  define(registry, "kaiser_window", "window_length periodic beta dtype", kaiser_window, Factory);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
