// The operators that return a fact about a tensor's layout. They read no element.
#include <algorithm>
#include <cstdint>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/factory/factory.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor python_integer(std::int64_t value) {
  return uniformly({Shape(), DType::Int64}, expect(whole(DType::Int64, value)));
}

int existing_dim(const Tensor& self, std::int64_t dim) {
  require(self.rank() > 0, "self has no dimensions");
  return wrap_dim(dim, self.rank());
}

ExpectedTensor size_of(Call& /*call*/, const Tensor& self, std::int64_t dim) {
  return python_integer(self.shape[existing_dim(self, dim)]);
}

ExpectedTensor stride_of(Call& /*call*/, const Tensor& self, std::int64_t dim) {
  return python_integer(self.strides[existing_dim(self, dim)]);
}

ExpectedTensor numel_of(Call& /*call*/, const Tensor& self) { return python_integer(self.numel()); }

ExpectedTensor rank_of(Call& /*call*/, const Tensor& self) { return python_integer(self.rank()); }

ExpectedTensor storage_offset_of(Call& /*call*/, const Tensor& self) {
  return python_integer(self.storage_offset);
}

bool has_format(Tensor self, MemoryFormat format) {
  if (format == MemoryFormat::Preserve) leave_unspecified(Exemption::UndocumentedCall);
  if (format == MemoryFormat::Contiguous) return is_contiguous(self.shape, self.strides);
  if (self.rank() != (format == MemoryFormat::ChannelsLast ? 4 : 5)) return false;
  // Any strides lay no elements out in order, but only the row-major test is known to say so.
  if (self.numel() == 0) leave_unspecified(Exemption::UndocumentedCall);
  for (Shape* sizes : {&self.shape, &self.strides}) {
    std::rotate(sizes->begin() + 1, sizes->begin() + 2, sizes->end());
  }
  return is_contiguous(self.shape, self.strides);
}

ExpectedTensor is_laid_out_as(Call& /*call*/, const Tensor& self, const OptionalFormat& format) {
  const bool answer = has_format(self, format.value_or(MemoryFormat::Contiguous));
  return uniformly({Shape(), DType::Bool}, expect(boolean(answer)));
}

}  // namespace

void define_metadata(Registry& registry) {
  define(registry, "size", "self dim", size_of);
  define(registry, "stride", "self dim", stride_of);
  define(registry, "numel", "self", numel_of);
  define(registry, "dim", "self", rank_of);
  define(registry, "storage_offset", "self", storage_offset_of);
  define(registry, "is_contiguous", "self memory_format", is_laid_out_as);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
