// The operators that take a vector of indices, each of which names a slice: index_select,
// index_fill, index_copy, index_add and index_reduce.
#include <cstdint>
#include <optional>
#include <string>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/indexing/index.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor index_select(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index) {
  Selection selection =
      indexed_slices(call, self, wrap_dim(dim, self.rank()), index, Negatives::Invalid);
  if (self.rank() == 0) {
    require(index.numel() == 1, "a zero-dim tensor is not indexed exactly once");
    selection.shape.clear();
  }
  return read_selected(call, on_host(self), selection);
}

Outputs index_fill(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                   const Operand& value) {
  require(index.dtype == DType::Int64, "the index does not have an index dtype");
  const Selection selection =
      indexed_slices(call, self, wrap_dim(dim, self.rank()), index, Negatives::Wrap);
  return write_selected(call, on_host(self), selection,
                        filling(call, value, self.dtype, selection));
}

/// The slices of `self` that those of `source` go to.
Selection slices_for_source(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                            const Tensor& source) {
  require(source.dtype == self.dtype, "self and source differ in dtype");
  Selection selection =
      indexed_slices(call, self, wrap_dim(dim, self.rank()), index, Negatives::Invalid);
  require(std::ranges::equal(at_least_1d(source.shape), selection.shape),
          "source does not have a slice of self for each index");
  // Only some of the operators let a zero-dim tensor stand for a vector.
  if (source.rank() != self.rank()) call.may_reject(Exemption::UndocumentedCall);
  return selection;
}

Outputs index_copy(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                   const Tensor& source) {
  require(index.dtype == DType::Int64, "the index does not have an index dtype");
  return write_selected(call, on_host(self), slices_for_source(call, self, dim, index, source),
                        on_host(source));
}

ExpectedTensor index_add(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                         const Tensor& source, const std::optional<Scalar>& alpha) {
  const Selection selection = slices_for_source(call, self, dim, index, source);
  const Scalar factor = alpha.value_or(Scalar::one());
  const Element coefficient =
      is_one(factor.item()) ? factor.item() : coefficient_in(call, factor, self.dtype);
  if (category(factor.dtype) != Category::Integer &&
      category(factor.dtype) != category(self.dtype)) {
    call.may_reject(Exemption::UndocumentedPromotion);
  }
  return combine_selected(call, on_host(self), selection, on_host(source), {.alpha = coefficient});
}

ExpectedTensor index_reduce(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                            const Tensor& source, const std::string& reduce, bool include_self) {
  require(reduce != "sum", "reduce is unknown");
  if (!is_floating(self.dtype)) call.may_reject(Exemption::UndefinedForDType);
  const Selection selection = slices_for_source(call, self, dim, index, source);
  return combine_selected(call, on_host(self), selection, on_host(source),
                          combination_named(call, self.dtype, reduce, include_self));
}

}  // namespace

void define_index_slices(Registry& registry) {
  define(registry, "index_select", "self dim index", index_select);
  define(registry, "index_fill", "self dim index value", index_fill);
  define(registry, "index_copy", "self dim index source", index_copy);
  define(registry, "index_add", "self dim index source alpha", index_add);
  define(registry, "index_reduce", "self dim index source reduce include_self", index_reduce);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
