// The operators that copy a tensor, perhaps to another dtype or size.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/ops/factory/factory.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor copy_to(Call& call, const Blank& blank, const Operand& source) {
  require(broadcast(blank.shape, source.shape) == blank.shape, "src does not broadcast to self");
  const View input = call.view(source).broadcast_to(blank.shape);
  const DType dtype = blank.dtype;
  return call.compute(
      allocate(dtype, blank.shape),
      ATENFUZZ_KERNEL(const Index& at) { return stored(input[at], dtype); });
}

ExpectedTensor copy_from(Call& call, const Tensor& self, const Tensor& src, bool /*non_blocking*/) {
  return copy_to(call, Blank(self), src);
}

ExpectedTensor to_dtype(Call& call, const Tensor& self, const OptionalDType& dtype,
                        bool /*non_blocking*/, bool /*copy*/, const OptionalFormat& format) {
  return copy_to(call, Blank(self, dtype, format), self);
}

ExpectedTensor to_dtype_of(Call& call, const Tensor& self, const Tensor& other,
                           bool /*non_blocking*/, bool /*copy*/, const OptionalFormat& format) {
  return copy_to(call, Blank(self, other.dtype, format), self);
}

ExpectedTensor clone(Call& call, const Tensor& self, const OptionalFormat& format) {
  return copy_to(call, Blank(self, self.dtype, format), self);
}

ExpectedTensor contiguous(Call& call, const Tensor& self, const OptionalFormat& format) {
  if (format == MemoryFormat::Preserve) call.may_reject(Exemption::UndocumentedCall);
  return clone(call, self, format);
}

/// The storage is read anew in row-major order, so the elements that are known to stay are those
/// of a tensor that lay in that order.
ExpectedTensor resize(Call& call, const Tensor& self, const Integers& size,
                      const OptionalFormat& format) {
  const Blank blank(size, self.dtype);
  check_format(format, size);
  if (format == MemoryFormat::Preserve) call.may_reject(Exemption::UndocumentedCall);
  if (!self.resizable && numel(size) > extent(self.shape, self.strides)) {
    call.may_reject(Exemption::BorrowedStorage);
  }
  const bool is_row_major = is_contiguous(self.shape, self.strides) &&
                            format.value_or(MemoryFormat::Contiguous) == MemoryFormat::Contiguous;
  const std::int64_t kept = is_row_major || (size == self.shape && !format) ? self.numel() : 0;
  ExpectedTensor output = allocate(blank.dtype, blank.shape);
  const IndexSpace space(size);
  const View input = call.view(self);
  return call.compute(
      std::move(output), ATENFUZZ_KERNEL(const Index& at) {
        const std::int64_t position = space.position(at);
        return position < kept ? input.flat(position)
                               : unspecified(input.dtype, Exemption::UnwrittenContents);
      });
}

ExpectedTensor resize_as(Call& call, const Tensor& self, const Tensor& the_template,
                         const OptionalFormat& format) {
  return resize(call, self, the_template.shape, format);
}

/// A Python number has the widest dtype of its kind.
ExpectedTensor first_item(Call& call, const Tensor& self) {
  const DType dtype = self.dtype == DType::Bool ? DType::Bool
                      : is_integral(self.dtype) ? DType::Int64
                                                : promote_types(self.dtype, DType::Float64);
  const View input = call.view(self);
  return call.compute(
      allocate(dtype, {}), ATENFUZZ_KERNEL(const Index& at) { return cast(input[at], dtype); });
}

ExpectedTensor item(Call& call, const Tensor& self) {
  require(self.numel() == 1, "self does not have one element");
  return first_item(call, self);
}

/// What `item` calls once it has counted the elements.
ExpectedTensor local_scalar_dense(Call& call, const Tensor& self) {
  require(self.numel() > 0, "self has no elements");
  if (self.numel() > 1) leave_unspecified(Exemption::UndocumentedCall);
  return first_item(call, self);
}

}  // namespace

void define_copy(Registry& registry) {
  define(registry, "copy", "self src non_blocking", copy_from);
  define(registry, "to", "self dtype non_blocking copy memory_format", to_dtype);
  define(registry, "to", "self other non_blocking copy memory_format", to_dtype_of);
  define(registry, "clone", "self memory_format", clone);
  define(registry, "contiguous", "self memory_format", contiguous);
  define(registry, "resize", "self size memory_format", resize, Writes::Metadata);
  define(registry, "resize_as", "self the_template memory_format", resize_as, Writes::Metadata);
  define(registry, "item", "self", item);
  define(registry, "_local_scalar_dense", "self", local_scalar_dense);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
