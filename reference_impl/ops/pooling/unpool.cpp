// Sends elements back to where max pooling's indices point: max_unpool, and the gradients.
#include <cstdint>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/pooling/pool.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Where several elements reach one pixel, gradients add up. Unpooling keeps any one of them.
enum class Collision : std::uint8_t { Add, KeepAny };

ExpectedTensor send_back(Call& call, const Tensor& pooled, const Tensor& indices,
                         const Shape& shape, int rank, Collision collision) {
  const View sources = call.view(pooled);
  const View targets = call.view(indices);
  const Plane from(pooled.shape, rank);
  const Plane to(shape, rank);
  return call.compute(
      allocate(pooled.dtype, shape, from.count()), ATENFUZZ_KERNEL(const Index& pixel) {
        Sum sum(sources.dtype, Rounding::AtEachStep);
        Element kept = whole(sources.dtype, 0);
        bool is_taken = false;
        for (std::int64_t i = 0; i < from.count(); ++i) {
          const Index at = from.moved(pixel, i);
          if (targets[at].integer() != to.offset_of(pixel)) continue;
          const Element source = sources[at];
          if (collision == Collision::KeepAny && is_taken && !same_value(kept, source)) {
            return unspecified(source.dtype, Exemption::RepeatedIndices);
          }
          sum.include(source);
          kept = source;
          is_taken = true;
        }
        return collision == Collision::Add ? sum.result() : kept;
      });
}

template <int Rank>
ExpectedTensor max_unpool(Call& call, const Tensor& self, const Tensor& indices,
                          const Integers& output_size, const std::optional<Integers>& stride,
                          const std::optional<Integers>& padding) {
  check_image(call, self, Rank);
  require(indices.dtype == DType::Int64, "the indices are not int64");
  require(indices.shape == self.shape, "the indices do not have the input's shape");
  const Shape plane = plane_sizes(call, output_size, Rank);
  const auto is_pixel = [count = numel(plane)](const Element& index) {
    return 0 <= index.integer() && index.integer() < count;
  };
  require(holds_throughout(indices, is_pixel), "an index is out of range");
  // The 3-D form checks a stride and a padding that it does not use.
  if ((stride && (stride->size() != Rank || std::ranges::min(*stride) <= 0)) ||
      (padding && padding->size() != Rank)) {
    call.may_reject(Exemption::UnusedArgument);
  }
  Shape shape = self.shape;
  std::ranges::copy(plane, shape.end() - Rank);
  return send_back(call, self, indices, shape, Rank, Collision::KeepAny);
}

/// The indices must be ones that the forward pass could have returned.
ExpectedTensor gradient_of_maxima(Call& call, const Pool& pool, const Tensor& grad_output,
                                  const Tensor& self, const Tensor& indices) {
  floating_dtype(self, grad_output);
  presume(grad_output.shape == pool.output_shape(self) && indices.shape == grad_output.shape &&
          indices.dtype == DType::Int64);
  const Plane plane(self.shape, pool.rank());
  if (indices.numel() > kMaxElements) decline("the call is too much work");
  const View targets = Operand(indices).host_view();
  for (const Index& at : EachIndex(targets)) {
    const std::int64_t index = targets[at].integer();
    presume(0 <= index && index < plane.count() &&
            pool.region(at).contains(plane.moved(at, index)));
  }
  return send_back(call, grad_output, indices, self.shape, pool.rank(), Collision::Add);
}

template <int Rank>
ExpectedTensor max_pool_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                 const Integers& kernel_size, const Integers& stride,
                                 const Integers& padding, const Integers& dilation, bool ceil_mode,
                                 const Tensor& indices) {
  const Pool pool = trusting_forward([&] {
    return Pool::sliding(call, self, Rank, kernel_size, stride, padding, dilation, ceil_mode);
  });
  return gradient_of_maxima(call, pool, grad_output, self, indices);
}

template <int Rank>
ExpectedTensor adaptive_max_pool_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                          const Tensor& indices) {
  const Pool pool = Pool::adaptive_of(call, self, Rank, grad_output);
  return gradient_of_maxima(call, pool, grad_output, self, indices);
}

}  // namespace

void define_unpool(Registry& registry) {
  define(registry, "max_unpool2d", "self indices output_size stride padding", max_unpool<2>);
  define(registry, "max_unpool3d", "self indices output_size stride padding", max_unpool<3>);
  constexpr std::string_view kSliding =
      "grad_output self kernel_size stride padding dilation ceil_mode indices";
  define(registry, "max_pool2d_with_indices_backward", kSliding, max_pool_backward<2>);
  define(registry, "max_pool3d_with_indices_backward", kSliding, max_pool_backward<3>);
  define(registry, "adaptive_max_pool2d_backward", "grad_output self indices",
         adaptive_max_pool_backward<2>);
  define(registry, "adaptive_max_pool3d_backward", "grad_output self indices",
         adaptive_max_pool_backward<3>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
