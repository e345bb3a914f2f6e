// Fake quantisation: rounding to the levels of an affine integer code, and back to floats. The
// `_cachemask` forms also say which elements were not clamped.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

struct AffineCode {
  View input;
  View scales;
  View zero_points;
  int axis;  // of the channels, or -1 if there is one code for all
  double lowest;
  double highest;

  /// The least and the greatest level that an element may be given, before clamping. The quotient
  /// is taken in float32, and is exact for a scale that is a power of two. A zero point that is not
  /// whole may be added before the rounding or after it.
  struct Levels {
    double least;
    double greatest;
  };

  ATENFUZZ_HOST_DEVICE double parameter(const View& all, const Index& at) const {
    return unrounded(all.flat(axis < 0 ? 0 : at[axis]), DType::Float64).real();
  }

  ATENFUZZ_HOST_DEVICE Levels levels(const Index& at) const {
    const double scale = parameter(scales, at);
    const double zero = parameter(zero_points, at);
    const double steps = input[at].real() / scale;
    int exponent = 0;
    const bool is_exact = std::frexp(scale, &exponent) == 0.5 && input.dtype == DType::Float32;
    const double eps = std::fmax(epsilon(input.dtype), FLT_EPSILON);
    const double error = is_exact || std::isinf(steps) ? 0 : 2 * eps * std::fabs(steps);
    const Levels after{std::rint(steps - error) + zero, std::rint(steps + error) + zero};
    if (is_integral(zero_points.dtype)) return after;
    const double slack = std::isinf(steps) ? 0 : 2 * eps * (std::fabs(steps) + std::fabs(zero));
    return {std::fmin(after.least, std::rint(steps + zero - slack)),
            std::fmax(after.greatest, std::rint(steps + zero + slack))};
  }

  ATENFUZZ_HOST_DEVICE Element operator()(const Index& at, DType dtype) const {
    const double scale = parameter(scales, at);
    const double zero = parameter(zero_points, at);
    if (!(FLT_MIN <= scale && scale <= 1 / FLT_MIN) || !std::isfinite(zero)) {
      return unspecified(dtype, Exemption::OutsideDomain);
    }
    if (input[at].is_nan()) return unspecified(dtype, Exemption::FloatToInteger);
    const auto [least, greatest] = levels(at);
    if (dtype == DType::Bool) {
      // Past 2^23, float32 does not hold every level.
      const double reach = std::fabs(std::clamp(least, lowest, highest)) + std::fabs(zero);
      const double slack = std::floor(FLT_EPSILON * reach);
      if (greatest + slack < lowest || least - slack > highest) return boolean(false);
      const bool is_inside = lowest <= least - slack && greatest + slack <= highest;
      return is_inside ? boolean(true) : unspecified(dtype, Exemption::AtAJump);
    }
    const auto value = [&](double unclamped) {
      const double level = std::clamp(unclamped, lowest, highest);
      const double error = FLT_EPSILON * (std::fabs(level) + std::fabs(zero)) * scale;
      return convert(rounded(DType::Float32, (level - zero) * scale, error, 1), dtype);
    };
    return either(value(least), value(greatest), Exemption::AtAJump);
  }
};

/// The limits, and the zero points that are given with them, have checks in ATen's FakeQuant files.
Outputs fake_quantize(Call& call, const Tensor& self, const Operand& scale,
                      const Operand& zero_point, int axis, std::int64_t quant_min,
                      std::int64_t quant_max, bool has_mask) {
  require(quant_min <= quant_max, "quant_min is above quant_max");
  if (quant_min < INT64_MIN / 2 || quant_max > INT64_MAX / 2)
    leave_unspecified(Exemption::SignedOverflow);
  if (!is_floating(self.dtype) || !is_floating(scale.dtype) || is_complex(zero_point.dtype)) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  if (!scale.is_number() && (scale.dtype != DType::Float32 || zero_point.dtype != DType::Int32)) {
    call.may_reject(Exemption::UndefinedForDType);
  }
  const AffineCode code{call.view(self),
                        call.view(scale),
                        call.view(zero_point),
                        axis,
                        static_cast<double>(quant_min),
                        static_cast<double>(quant_max)};
  const View zeros = zero_point.host_view();
  for (std::int64_t i = 0; i < zeros.count(); ++i) {
    const double zero = unrounded(zeros.flat(i), DType::Float64).real();
    if (code.lowest <= zero && zero <= code.highest) continue;
    require(!zero_point.is_number(), "zero_point is not a level");
    call.may_reject(Exemption::DeliberateCheck);
  }
  Outputs outputs;
  for (const DType dtype : {self.dtype, DType::Bool}) {
    if (dtype == DType::Bool && !has_mask) break;
    outputs.tensors.push_back(call.compute(
        allocate(dtype, self.shape), ATENFUZZ_KERNEL(const Index& at) { return code(at, dtype); }));
  }
  return outputs;
}

template <bool HasMask>
Outputs quantize_by_numbers(Call& call, const Tensor& self, double scale, std::int64_t zero_point,
                            std::int64_t quant_min, std::int64_t quant_max) {
  return fake_quantize(call, self, Operand(Value(scale)), Operand(Value(zero_point)), -1, quant_min,
                       quant_max, HasMask);
}

Outputs quantize_by_tensors(Call& call, const Tensor& self, const Tensor& scale,
                            const Tensor& zero_point, std::int64_t quant_min,
                            std::int64_t quant_max) {
  require(scale.numel() == 1 && zero_point.numel() == 1, "a parameter is not one number");
  if (!is_integral(zero_point.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return fake_quantize(call, self, scale, zero_point, -1, quant_min, quant_max, false);
}

template <bool HasMask>
Outputs quantize_by_channel(Call& call, const Tensor& self, const Tensor& scale,
                            const Tensor& zero_point, std::int64_t axis, std::int64_t quant_min,
                            std::int64_t quant_max) {
  const int dim = wrap_dim(axis, self.rank());
  if (axis < 0) call.may_reject(Exemption::DeliberateCheck);
  require(
      self.rank() > 0 && scale.shape == Shape{self.shape[dim]} && zero_point.shape == scale.shape,
      "there is not one scale and zero point for each channel");
  if (scale.numel() > kMaxElements) decline("the call is too much work");
  return fake_quantize(call, self, scale, zero_point, dim, quant_min, quant_max, HasMask);
}

}  // namespace

void define_fake_quantize(Registry& registry) {
  constexpr std::string_view kPerTensor = "self scale zero_point quant_min quant_max";
  constexpr std::string_view kPerChannel = "self scale zero_point axis quant_min quant_max";
  define(registry, "fake_quantize_per_tensor_affine", kPerTensor, quantize_by_numbers<false>);
  define(registry, "fake_quantize_per_tensor_affine", kPerTensor, quantize_by_tensors);
  define(registry, "fake_quantize_per_tensor_affine_cachemask", kPerTensor,
         quantize_by_numbers<true>);
  define(registry, "fake_quantize_per_channel_affine", kPerChannel, quantize_by_channel<false>);
  define(registry, "fake_quantize_per_channel_affine_cachemask", kPerChannel,
         quantize_by_channel<true>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
