// Average pooling, sliding and adaptive, and its gradient.
#include <cstdint>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/pooling/pool.hpp"
#include "reference_impl/ops/product/factor.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

struct AveragePool {
  Pool pool;
  bool count_include_pad = false;
  std::int64_t divisor_override = 0;  // or none

  ATENFUZZ_HOST_DEVICE Element divisor(DType dtype, const Region& region) const {
    if (divisor_override != 0) return count_in(dtype, divisor_override);
    return count_in(dtype, count_include_pad ? region.padded_count : region.count());
  }
};

/// Nothing says which way an average of integers is rounded.
ATENFUZZ_HOST_DEVICE Element integer_average(const Element& sum, const Element& divisor) {
  if (!sum.is_known()) return sum;
  if (divisor.integer() == -1) return -sum;
  if (divisor.is_zero()) return unspecified(sum.dtype, Exemption::IntegerDivisionByZero);
  Element quotient = whole(sum.dtype, sum.integer() / divisor.integer());
  quotient.error = sum.integer() % divisor.integer() == 0 ? 0 : 1;
  return quotient;
}

ExpectedTensor averages(Call& call, const AveragePool& plan, const Tensor& self) {
  const DType dtype = self.dtype;
  // Narrower integers would be summed in int64, and might be returned in it.
  if (is_integral(dtype) && dtype != DType::Int64) leave_unspecified(Exemption::UndefinedForDType);
  if (!is_floating(dtype)) call.may_reject(Exemption::UndefinedForDType);
  const View input = call.view(self);
  return call.compute(
      allocate(dtype, plan.pool.output_shape(self), plan.pool.largest_region()),
      ATENFUZZ_KERNEL(const Index& at) {
        const Region region = plan.pool.region(at);
        Sum sum(factor_dtype(dtype));
        for (const Index& tap : EachIndex(region)) sum.include(as_factor(input[region.pixel(tap)]));
        const Element divisor = plan.divisor(factor_dtype(dtype), region);
        return is_integral(dtype) ? integer_average(sum.result(), divisor)
                                  : convert(sum.result() / divisor, dtype);
      });
}

/// Each pixel has its share of the gradient of every region that it is in.
ExpectedTensor shares(Call& call, const AveragePool& plan, const Tensor& grad_output,
                      const Tensor& self) {
  const DType dtype = floating_dtype(self, grad_output);
  presume(grad_output.shape == plan.pool.output_shape(self));
  const View gradient = call.view(grad_output);
  const Plane outputs(grad_output.shape, plan.pool.rank());
  return call.compute(
      allocate(dtype, self.shape, outputs.count()), ATENFUZZ_KERNEL(const Index& pixel) {
        Sum sum(dtype, Rounding::AtEachStep);
        for (std::int64_t i = 0; i < outputs.count(); ++i) {
          const Index at = outputs.moved(pixel, i);
          const Region region = plan.pool.region(at);
          if (region.contains(pixel)) sum.include(gradient[at] / plan.divisor(dtype, region));
        }
        return sum.result();
      });
}

AveragePool plan_average(Call& call, const Tensor& self, int rank, Sizes kernel, Sizes stride,
                         Sizes padding, bool ceil_mode, bool count_include_pad,
                         std::optional<std::int64_t> divisor_override) {
  require(divisor_override != 0, "the divisor is zero");
  const Pool pool = Pool::sliding(call, self, rank, kernel, stride, padding, Shape{1}, ceil_mode);
  // avg_pool3d refuses an image that is smaller than the kernel, however it is padded.
  for (int axis = 0; rank == 3 && axis < rank; ++axis) {
    if (Sizes(self.shape).last(rank)[axis] < option_for(axis, kernel, rank)) {
      call.may_reject(Exemption::DeliberateCheck);
    }
  }
  return {pool, count_include_pad, divisor_override.value_or(0)};
}

template <int Rank>
ExpectedTensor avg_pool(Call& call, const Tensor& self, const Integers& kernel_size,
                        const Integers& stride, const Integers& padding, bool ceil_mode,
                        bool count_include_pad, std::optional<std::int64_t> divisor_override) {
  return averages(call,
                  plan_average(call, self, Rank, kernel_size, stride, padding, ceil_mode,
                               count_include_pad, divisor_override),
                  self);
}

template <int Rank>
ExpectedTensor avg_pool_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                 const Integers& kernel_size, const Integers& stride,
                                 const Integers& padding, bool ceil_mode, bool count_include_pad,
                                 std::optional<std::int64_t> divisor_override) {
  const AveragePool plan = trusting_forward([&] {
    return plan_average(call, self, Rank, kernel_size, stride, padding, ceil_mode,
                        count_include_pad, divisor_override);
  });
  return shares(call, plan, grad_output, self);
}

template <int Rank>
ExpectedTensor adaptive_avg_pool(Call& call, const Tensor& self, const Integers& output_size) {
  return averages(call, {Pool::adaptive(call, self, Rank, output_size)}, self);
}

template <int Rank>
ExpectedTensor adaptive_avg_pool_backward(Call& call, const Tensor& grad_output,
                                          const Tensor& self) {
  return shares(call, {Pool::adaptive_of(call, self, Rank, grad_output)}, grad_output, self);
}

}  // namespace

void define_average_pool(Registry& registry) {
  constexpr std::string_view kBackward =
      "grad_output self kernel_size stride padding ceil_mode count_include_pad divisor_override";
  constexpr std::string_view kForward = kBackward.substr(kBackward.find("self"));
  define(registry, "avg_pool1d", kForward, avg_pool<1>);
  define(registry, "avg_pool2d", kForward, avg_pool<2>);
  define(registry, "avg_pool3d", kForward, avg_pool<3>);
  define(registry, "avg_pool2d_backward", kBackward, avg_pool_backward<2>);
  define(registry, "avg_pool3d_backward", kBackward, avg_pool_backward<3>);
  define(registry, "adaptive_avg_pool1d", "self output_size", adaptive_avg_pool<1>);
  define(registry, "adaptive_avg_pool2d", "self output_size", adaptive_avg_pool<2>);
  define(registry, "adaptive_avg_pool3d", "self output_size", adaptive_avg_pool<3>);
  define(registry, "_adaptive_avg_pool2d", "self output_size", adaptive_avg_pool<2>);
  define(registry, "_adaptive_avg_pool3d", "self output_size", adaptive_avg_pool<3>);
  define(registry, "_adaptive_avg_pool2d_backward", "grad_output self",
         adaptive_avg_pool_backward<2>);
  define(registry, "_adaptive_avg_pool3d_backward", "grad_output self",
         adaptive_avg_pool_backward<3>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
