// The operators that act where a mask is true: masked_select, masked_fill and masked_scatter.
#include <optional>

#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// `self`, broadcast with the mask, and the elements of it that the mask selects.
struct Masked {
  View input;
  Selection selection;
};

Masked apply_mask(Call& call, const Tensor& self, const Tensor& mask) {
  if (mask.dtype == DType::UInt8) {
    call.may_reject(Exemption::Deprecated);
  } else {
    require(mask.dtype == DType::Bool, "the mask is not bool");
  }
  const std::optional<Shape> shape = broadcast(self.shape, mask.shape);
  require(shape.has_value(), "the shapes do not broadcast");
  admit(*shape);
  return {on_host(self).broadcast_to(*shape), where_nonzero(on_host(mask).broadcast_to(*shape))};
}

ExpectedTensor masked_select(Call& call, const Tensor& self, const Tensor& mask) {
  const auto [input, selection] = apply_mask(call, self, mask);
  return read_selected(call, input, selection);
}

Outputs masked_fill(Call& call, const Tensor& self, const Tensor& mask, const Operand& value) {
  const auto [input, selection] = apply_mask(call, self, mask);
  return write_selected(call, input, selection, filling(call, value, self.dtype, selection));
}

Outputs masked_scatter(Call& call, const Tensor& self, const Tensor& mask, const Tensor& source) {
  require(source.dtype == self.dtype, "self and source differ in dtype");
  const auto [input, selection] = apply_mask(call, self, mask);
  require(source.numel() >= std::ssize(selection.positions),
          "source has fewer elements than the mask selects");
  return write_selected(call, input, selection, on_host(source));
}

}  // namespace

void define_masked(Registry& registry) {
  define(registry, "masked_select", "self mask", masked_select);
  define(registry, "masked_fill", "self mask value", masked_fill);
  define(registry, "masked_scatter", "self mask source", masked_scatter);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
