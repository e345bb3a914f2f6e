// The operators that read a tensor's storage anew: with other strides, or as another dtype.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "reference_impl/core/each_index.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/shape/contents.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// A view that begins `skipped` elements after self, and may show storage that is not of self.
ExpectedTensor partly_known(Call& call, const Tensor& self, const Integers& size,
                            const Integers& stride, std::int64_t skipped) {
  const std::int64_t span = extent(self.shape, self.strides);
  if (std::max({span, self.numel(), extent(size, stride), std::abs(skipped)}) > kMaxElements) {
    return without_values(call, self.dtype, size, Exemption::SurroundingStorage);
  }
  if (skipped < 0 || skipped + extent(size, stride) > span) {
    call.may_reject(Exemption::SurroundingStorage);
  }
  const auto offset_of = [](const Index& at, const Strides& strides) {
    return std::inner_product(strides.begin(), strides.end(), at.begin(), std::int64_t{0});
  };
  const View input = Operand(self).host_view();
  std::vector stored(span, expect(unspecified(self.dtype, Exemption::SurroundingStorage)));
  for (const Index& at : EachIndex(input)) stored[offset_of(at, self.strides)] = expect(input[at]);
  ExpectedTensor output = allocate(self.dtype, size);
  const IndexSpace space(size);
  for (const Index& at : EachIndex(space)) {
    const std::int64_t offset = skipped + offset_of(at, stride);
    output.elements[space.position(at)] =
        0 <= offset && offset < span
            ? stored[offset]
            : expect(unspecified(self.dtype, Exemption::SurroundingStorage));
  }
  return output;
}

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
    return partly_known(call, self, size, stride, skipped);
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
  call.may_reject(Exemption::Reinterpretation);
  bytes.dtype = dtype == DType::Bool ? DType::UInt8 : dtype;
  ExpectedTensor output = call.copy(bytes, shape);
  output.dtype = dtype;
  for (Expectation& element : output.elements) {
    if (dtype == DType::Bool && element.value.integer > 1) {
      element = expect(unspecified(dtype, Exemption::UndefinedForDType));
    }
  }
  return output;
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
  const auto is_odd = [](std::int64_t step) { return step % 2 != 0; };
  if (self.strides.back() != 1 || is_odd(self.storage_offset) ||
      std::any_of(self.strides.begin(), self.strides.end() - 1, is_odd)) {
    call.may_reject(Exemption::Reinterpretation);
  }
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
