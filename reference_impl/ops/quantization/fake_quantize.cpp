// Fake quantisation: rounds floats to the values that a quantised tensor could hold.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/layer.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The levels of one channel. Scales are float32, whatever the input's dtype.
struct QuantizationGrid {
  Element scale;
  double zero_point;
  double lowest;
  double highest;

  /// The level of `x` before it is clamped, if rounding moves the quotient down or up.
  ATENFUZZ_HOST_DEVICE double level(const Element& x, int side) const {
    const double quotient = x.real() / scale.real();
    if (std::isinf(quotient)) return quotient;
    // Dividing by a power of two is exact, so a tie must go to the even level.
    int exponent = 0;
    const bool is_exact = scale.error == 0 && std::frexp(scale.real(), &exponent) == 0.5 &&
                          nearest(DType::Float32, quotient) == quotient;
    const double slack =
        4 * epsilon(DType::Float32) * (std::fabs(quotient) + std::fabs(zero_point));
    return std::nearbyint(quotient + (is_exact ? 0 : side * slack)) + zero_point;
  }

  ATENFUZZ_HOST_DEVICE Element result(const Element& x, int side, bool is_mask) const {
    const double unclamped = level(x, side);
    if (is_mask) return boolean(lowest <= unclamped && unclamped <= highest);
    const Element steps = real_in(scale.dtype, std::clamp(unclamped, lowest, highest) - zero_point);
    const Element value = steps * scale;
    return x.dtype == DType::Float64 && value.is_known() ? Element{value.value, value.error}
                                                         : convert(value, x.dtype);
  }

  /// The quantised value, or else whether it needed no clamping.
  ATENFUZZ_OUT_OF_LINE Element operator()(const Element& x, bool is_mask) const {
    const DType dtype = is_mask ? DType::Bool : x.dtype;
    if (!scale.is_known() || !scale.is_finite() || scale.real() < smallest_normal(scale.dtype)) {
      return unspecified(dtype, Exemption::OutsideDomain);
    }
    if (x.is_nan()) return unspecified(dtype, Exemption::FloatToInteger);
    return either(result(x, -1, is_mask), result(x, 1, is_mask), Exemption::AtAJump);
  }
};

/// The values, and the mask of those that were not clamped. There is a scale and a zero point for
/// each index along `dim`, or one for all.
Outputs fake_quantize(Call& call, const Tensor& self, const Operand& scale,
                      const Operand& zero_point, int dim, std::int64_t quant_min,
                      std::int64_t quant_max) {
  require(quant_min <= quant_max, "quant_min is more than quant_max");
  // Levels are those of a quantised dtype, of which the widest has 32 bits.
  presume(in_range(DType::Int32, quant_min) && in_range(DType::Int32, quant_max));
  floating_dtype(self);
  const View input = call.view(self);
  const View scales = call.view(scale);
  const View zero_points = call.view(zero_point);
  Outputs outputs;
  for (const bool is_mask : {false, true}) {
    outputs.tensors.push_back(call.compute(
        allocate(is_mask ? DType::Bool : self.dtype, self.shape), ATENFUZZ_KERNEL(const Index& at) {
          const std::int64_t channel = scales.count() > 1 ? at[dim] : 0;
          const QuantizationGrid grid{convert(scales.flat(channel), DType::Float32),
                                      static_cast<double>(zero_points.flat(channel).integer()),
                                      static_cast<double>(quant_min),
                                      static_cast<double>(quant_max)};
          return grid(input[at], is_mask);
        }));
  }
  return outputs;
}

/// Whether each zero point is a level.
bool check_parameters(Call& call, const Tensor& scale, const Tensor& zero_point,
                      std::int64_t quant_min, std::int64_t quant_max) {
  const DType usual = call.release() < Release{1, 10, 0} ? DType::Int64 : DType::Int32;
  if (scale.dtype != DType::Float32 || !is_integral(zero_point.dtype)) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  if (zero_point.dtype != usual) call.may_reject(Exemption::DeliberateCheck);
  return holds_throughout(zero_point, [&](const Element& zero) {
    return quant_min <= zero.integer() && zero.integer() <= quant_max;
  });
}

Outputs per_tensor_with_mask(Call& call, const Tensor& self, double scale, std::int64_t zero_point,
                             std::int64_t quant_min, std::int64_t quant_max) {
  require(quant_min > quant_max || (quant_min <= zero_point && zero_point <= quant_max),
          "a zero point is not a level");
  return fake_quantize(call, self, Operand(Value(scale)), Operand(Value(zero_point)), 0, quant_min,
                       quant_max);
}

ExpectedTensor per_tensor(Call& call, const Tensor& self, double scale, std::int64_t zero_point,
                          std::int64_t quant_min, std::int64_t quant_max) {
  return per_tensor_with_mask(call, self, scale, zero_point, quant_min, quant_max).tensors[0];
}

/// Its check of the zero point would have to wait for a GPU.
ExpectedTensor per_tensor_by_tensors(Call& call, const Tensor& self, const Tensor& scale,
                                     const Tensor& zero_point, std::int64_t quant_min,
                                     std::int64_t quant_max) {
  presume(scale.numel() == 1 && zero_point.numel() == 1 &&
          check_parameters(call, scale, zero_point, quant_min, quant_max));
  return fake_quantize(call, self, scale, zero_point, 0, quant_min, quant_max).tensors[0];
}

Outputs per_channel_with_mask(Call& call, const Tensor& self, const Tensor& scale,
                              const Tensor& zero_point, std::int64_t axis, std::int64_t quant_min,
                              std::int64_t quant_max) {
  require(self.rank() > 0, "the input has no channels");
  const int dim = wrap_dim(axis, self.rank());
  // Its checks also refuse an axis that is counted from the end.
  if (axis < 0) call.may_reject(Exemption::DeliberateCheck);
  require(scale.shape == Shape{self.shape[dim]} && zero_point.shape == scale.shape,
          "there is not one scale and one zero point for each channel");
  require(check_parameters(call, scale, zero_point, quant_min, quant_max),
          "a zero point is not a level");
  return fake_quantize(call, self, scale, zero_point, dim, quant_min, quant_max);
}

ExpectedTensor per_channel(Call& call, const Tensor& self, const Tensor& scale,
                           const Tensor& zero_point, std::int64_t axis, std::int64_t quant_min,
                           std::int64_t quant_max) {
  return per_channel_with_mask(call, self, scale, zero_point, axis, quant_min, quant_max)
      .tensors[0];
}

/// The gradient passes straight through the rounding, but not through the clamp.
ExpectedTensor straight_through(Call& call, const Tensor& grad, const Tensor& mask) {
  presume(mask.dtype == DType::Bool && mask.shape == grad.shape);
  const View gradient = call.view(grad);
  const View passes = call.view(mask);
  const Element zero = whole(floating_dtype(grad), 0);
  return call.compute(
      allocate(grad.dtype, grad.shape), ATENFUZZ_KERNEL(const Index& at) {
        return passes[at].is_zero() ? either(zero, gradient[at] * zero) : gradient[at];
      });
}

}  // namespace

void define_fake_quantize(Registry& registry) {
  constexpr std::string_view kPerTensor = "self scale zero_point quant_min quant_max";
  define(registry, "fake_quantize_per_tensor_affine", kPerTensor, per_tensor);
  define(registry, "fake_quantize_per_tensor_affine", kPerTensor, per_tensor_by_tensors);
  define(registry, "fake_quantize_per_tensor_affine_cachemask", kPerTensor, per_tensor_with_mask);
  constexpr std::string_view kPerChannel = "self scale zero_point axis quant_min quant_max";
  define(registry, "fake_quantize_per_channel_affine", kPerChannel, per_channel);
  define(registry, "fake_quantize_per_channel_affine_cachemask", kPerChannel,
         per_channel_with_mask);
  define(registry, "fake_quantize_per_tensor_affine_cachemask_backward", "grad mask",
         straight_through);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
