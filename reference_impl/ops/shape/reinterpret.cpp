// The operators that read a tensor's storage anew: with other strides, or as another dtype.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/shape/contents.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor as_strided(Call& call, const Tensor& self, const Integers& size,
                          const Integers& stride, std::optional<std::int64_t> storage_offset) {
  require(size.size() == stride.size(), "size and stride differ in length");
  require_sizes(size);
  require(std::ranges::all_of(stride, [](std::int64_t step) { return step >= 0; }),
          "a stride is negative");
  require(storage_offset.value_or(0) >= 0, "the offset is negative");
  admit(size);
  // An offset counts from the start of the storage, not from that of self.
  const std::int64_t skipped = storage_offset.value_or(self.storage_offset) - self.storage_offset;
  const bool is_dense =
      !may_overlap(self.shape, self.strides) && extent(self.shape, self.strides) == self.numel();
  if (!is_dense || skipped < 0 || extent(size, stride) > self.numel() - skipped) {
    call.may_reject(Exemption::SurroundingStorage);
    const DType dtype = self.dtype;
    return call.compute(
        allocate(dtype, size), ATENFUZZ_KERNEL(const Index&) {
          return unspecified(dtype, Exemption::SurroundingStorage);
        });
  }
  const std::byte* first = self.data.get() + (skipped * item_size(self.dtype));
  return contents(call, Tensor{self.dtype, size, stride, {self.data, first}});
}

/// The last dimension grows or shrinks to hold as many bytes as before.
ExpectedTensor view_as_dtype(Call& call, const Tensor& self, DType dtype) {
  const int old_size = item_size(self.dtype);
  const int new_size = item_size(dtype);
  View bytes = call.view(self);
  Shape shape = self.shape;
  if (new_size != old_size) {
    require(call.release() >= Release{1, 11, 0}, "the dtypes differ in size");
    require(self.rank() > 0, "self is zero-dim");
    require(self.strides.back() == 1 || self.numel() == 0, "the last dimension is not dense");
    require(shape.back() * old_size % new_size == 0, "the last dimension leaves bytes over");
    shape.back() = shape.back() * old_size / new_size;
    bytes.sizes[bytes.rank - 1] = shape.back();
    bytes.steps[bytes.rank - 1] = new_size;
  }
  if (dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  call.may_reject(Exemption::Reinterpretation);
  bytes.dtype = dtype;
  return call.copy(bytes, shape);
}

ExpectedTensor view_as_real(Call& call, const Tensor& self) {
  require(is_complex(self.dtype), "self is not complex");
  call.may_reject(Exemption::Reinterpretation);
  View parts = call.view(self);
  parts.dtype = real_dtype(self.dtype);
  parts.append(2, item_size(parts.dtype));
  Shape shape = self.shape;
  shape.push_back(2);
  return call.copy(parts, shape);
}

ExpectedTensor view_as_complex(Call& call, const Tensor& self) {
  require(is_floating(self.dtype), "self is not floating");
  require(self.rank() > 0 && self.shape.back() == 2, "the last dimension is not a pair");
  require(self.strides.back() == 1 || self.numel() == 0, "the parts of a number are not adjacent");
  if (self.dtype == DType::BFloat16) leave_unspecified(Exemption::UndefinedForDType);
  call.may_reject(Exemption::Reinterpretation);
  View numbers = call.view(self);
  numbers.dtype = complex_dtype(self.dtype);
  --numbers.rank;
  return call.copy(numbers, Shape(self.shape.begin(), self.shape.end() - 1));
}

}  // namespace

void define_reinterpret(Registry& registry) {
  define(registry, "as_strided", "self size stride storage_offset", as_strided, Writes::Metadata);
  define(registry, "view", "self dtype", view_as_dtype);
  define(registry, "view_as_real", "self", view_as_real);
  define(registry, "view_as_complex", "self", view_as_complex);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
