// The operators that write one element for each index: scatter, scatter_add, scatter_reduce and
// put.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

struct Scatter {
  Selection selection;
  View values;
};

/// The corner of `src` that has the shape of the index.
View scattered_part(const Tensor& self, const Tensor& index, const Operand& src) {
  require(src.dtype == self.dtype, "self and src differ in dtype");
  View part = on_host(src);
  if (index.numel() == 0) return part;
  const Sizes index_shape = at_least_1d(index.shape);
  const Sizes source_shape = at_least_1d(src.shape);
  require(source_shape.size() == index_shape.size(), "the index and src differ in rank");
  for (std::size_t dim = 0; dim < index_shape.size(); ++dim) {
    require(index_shape[dim] <= source_shape[dim], "the index is larger than src");
    part.sizes[dim] = index_shape[dim];
  }
  return part;
}

Scatter plan_scatter(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                     const Operand& src) {
  const int axis = wrap_dim(dim, self.rank());
  check_index(call, self, axis, index);
  const IndexSpace space(self.shape);
  const View entries = on_host(index);
  Scatter plan{select_each(index.shape, [&](Index at) {
    at[axis] = entries[at].integer();
    return space.position(at);
  })};
  if (src.is_number()) call.may_reject_unless_fits(src, self.dtype);
  plan.values =
      src.is_number() ? on_host(src).broadcast_to(index.shape) : scattered_part(self, index, src);
  return plan;
}

Outputs scatter(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                const Operand& src) {
  const Scatter plan = plan_scatter(call, self, dim, index, src);
  return write_selected(call, on_host(self), plan.selection, plan.values);
}

ExpectedTensor scatter_reduce(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                              const Operand& src, const std::string& reduce, bool include_self) {
  const Scatter plan = plan_scatter(call, self, dim, index, src);
  return combine_selected(call, on_host(self), plan.selection, plan.values,
                          combination_named(call, self.dtype, reduce, include_self));
}

ExpectedTensor scatter_add(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                           const Operand& src) {
  return scatter_reduce(call, self, dim, index, src, "sum", true);
}

ExpectedTensor scatter_with_reduce(Call& call, const Tensor& self, std::int64_t dim,
                                   const Tensor& index, const Operand& src,
                                   const std::string& reduce) {
  require(reduce == "add" || reduce == "multiply", "reduce is unknown");
  return scatter_reduce(call, self, dim, index, src, reduce == "add" ? "sum" : "prod", true);
}

Outputs put(Call& call, const Tensor& self, const Tensor& index, const Tensor& source,
            bool accumulate) {
  require(index.dtype == DType::Int64, "the index does not have an index dtype");
  require(source.dtype == self.dtype, "self and source differ in dtype");
  require(source.numel() == index.numel(), "source does not have one element for each index");
  const Selection selection{
      index.shape, checked_entries(call, entries_of(index), self.numel(), Negatives::Wrap)};
  return accumulate ? outputs_of(combine_selected(call, on_host(self), selection, on_host(source)))
                    : write_selected(call, on_host(self), selection, on_host(source));
}

}  // namespace

void define_scatter(Registry& registry) {
  define(registry, "scatter", "self dim index src|value", scatter);
  define(registry, "scatter", "self dim index src|value reduce", scatter_with_reduce);
  define(registry, "scatter_add", "self dim index src", scatter_add);
  define(registry, "scatter_reduce", "self dim index src reduce include_self", scatter_reduce);
  define(registry, "put", "self index source accumulate", put);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
