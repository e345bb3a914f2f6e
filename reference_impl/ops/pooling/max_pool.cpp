// Max pooling, sliding and adaptive.
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/ops/pooling/pool.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor maxima(Call& call, const Pool& pool, const Tensor& self) {
  if (is_complex(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, pool.output_shape(self), pool.largest_region()),
      ATENFUZZ_KERNEL(const Index& at) {
        const Region region = pool.region(at);
        // A dilated window can step over the whole image, and padding is minus infinity.
        if (region.count() == 0) {
          return is_floating(input.dtype) ? exact(input.dtype, -HUGE_VAL)
                                          : unspecified(input.dtype, Exemption::UndefinedForDType);
        }
        Element greatest = input[region.corner];
        for (const Index& tap : EachIndex(region)) {
          greatest = maximum(greatest, input[region.pixel(tap)]);
        }
        return greatest;
      });
}

/// Nothing says which of several equal pixels an index points at.
std::optional<Violation> check_maxima(const Pool& pool, const View& input, const Plane& plane,
                                      const View& values, const View& indices) {
  for (const Index& at : EachIndex(values)) {
    const Region region = pool.region(at);
    if (region.count() == 0) continue;
    const std::int64_t index = indices[at].integer();
    const auto detail = [&] {
      return "index " + std::to_string(values.position(at)) + " is " + std::to_string(index);
    };
    if (index < 0 || index >= plane.count() || !region.contains(plane.moved(at, index))) {
      return Violation{"an index lies in its window", detail() + ", outside its window"};
    }
    if (!same_value(input[plane.moved(at, index)], values[at])) {
      return Violation{"an index points at the maximum", detail() + ", not that of the maximum"};
    }
  }
  return std::nullopt;
}

Outputs maxima_and_indices(Call& call, const Pool& pool, const Tensor& self) {
  Outputs outputs =
      outputs_of(maxima(call, pool, self), allocate(DType::Int64, pool.output_shape(self)));
  for (Expectation& index : outputs.tensors[1].elements) index.kind = Expectation::Kind::Checked;
  outputs.check = [pool, input = Operand(self).host_view(),
                   plane = Plane(self.shape, pool.rank())](std::span<const Tensor> actual) {
    return check_maxima(pool, input, plane, Operand(actual[0]).host_view(),
                        Operand(actual[1]).host_view());
  };
  return outputs;
}

template <int Rank>
ExpectedTensor max_pool(Call& call, const Tensor& self, const Integers& kernel_size,
                        const Integers& stride, const Integers& padding, const Integers& dilation,
                        bool ceil_mode) {
  return maxima(call,
                Pool::sliding(call, self, Rank, kernel_size, stride, padding, dilation, ceil_mode),
                self);
}

template <int Rank>
Outputs max_pool_with_indices(Call& call, const Tensor& self, const Integers& kernel_size,
                              const Integers& stride, const Integers& padding,
                              const Integers& dilation, bool ceil_mode) {
  return maxima_and_indices(
      call, Pool::sliding(call, self, Rank, kernel_size, stride, padding, dilation, ceil_mode),
      self);
}

template <int Rank>
Outputs adaptive_max_pool(Call& call, const Tensor& self, const Integers& output_size) {
  const Pool pool = Pool::adaptive(call, self, Rank, output_size);
  require(self.numel() > 0 || numel(pool.output_shape(self)) == 0,
          "the image is empty, and has no maximum");
  return maxima_and_indices(call, pool, self);
}

}  // namespace

void define_max_pool(Registry& registry) {
  constexpr std::string_view kSliding = "self kernel_size stride padding dilation ceil_mode";
  define(registry, "max_pool1d", kSliding, max_pool<1>);
  define(registry, "max_pool2d", kSliding, max_pool<2>);
  define(registry, "max_pool3d", kSliding, max_pool<3>);
  define(registry, "max_pool1d_with_indices", kSliding, max_pool_with_indices<1>);
  define(registry, "max_pool2d_with_indices", kSliding, max_pool_with_indices<2>);
  define(registry, "max_pool3d_with_indices", kSliding, max_pool_with_indices<3>);
  define(registry, "adaptive_max_pool1d", "self output_size", adaptive_max_pool<1>);
  define(registry, "adaptive_max_pool2d", "self output_size", adaptive_max_pool<2>);
  define(registry, "adaptive_max_pool3d", "self output_size", adaptive_max_pool<3>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
