// Reading and writing elements by index or by mask.
#include <algorithm>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// Positions in a dim of that size. An operator that overwrites gets different ones, since with
/// repeats its result is unspecified.
Shape positions(Draft& draft, std::int64_t size, std::int64_t count, bool distinct) {
  if (!distinct) return draft.numbers(size > 0 ? count : 0, 0, size - 1);
  Shape chosen = draft.permutation(size);
  chosen.resize(std::min(size, count));
  return chosen;
}

/// Sets `self`, and returns its shape and a number of indices. On an empty theme, it is sometimes
/// the indices that are empty.
std::pair<Shape, std::int64_t> set_indexed(Draft& draft) {
  Shape shape = draft.shape();
  std::int64_t count = draft.size();
  // The long size may be that of the indices.
  if (draft.theme.length > 0 && !shape.empty() && draft.rng.one_in(2))
    std::swap(*std::ranges::max_element(shape), count);
  if (const auto zero = std::ranges::find(shape, 0); zero != shape.end() && draft.rng.one_in(3)) {
    std::swap(*zero, count);
  }
  return {draft.set_tensor("self", shape), count};
}

void slices_by_index(Draft& draft) {
  auto [shape, count] = set_indexed(draft);
  const std::int64_t dim = draft.set_dim("dim", std::ssize(shape));
  const std::int64_t size = size_at(shape, dim);
  Shape index = positions(draft, size, shape.empty() ? 1 : count, draft.is("*index_copy"));
  if (draft.is("index_fill")) {
    for (std::int64_t& position : index) position = draft.either_end(position, size);
  }
  const DType dtype = draft.is("*index_copy index_fill") ? DType::Int64 : draft.index_dtype();
  const bool is_zero_dim = index.size() == 1 && draft.rng.one_in(2);
  draft.set("index", is_zero_dim ? Draft::shaped({}, index, dtype) : Draft::vector(index, dtype));
  draft.set_tensor("source", with_size(shape, dim, std::ssize(index)));
  draft.set_tensor("value", {});
}

void elements_along_dim(Draft& draft) {
  auto [shape, count] = set_indexed(draft);
  const std::int64_t dim = draft.set_dim("dim", std::ssize(shape));
  const std::int64_t size = size_at(shape, dim);
  const bool overwrites = draft.is("scatter") && !draft.has("reduce");
  Shape outer = shape;
  for (std::int64_t& length : outer) {
    if (length > 1 && !draft.is("take_along_dim") && draft.rng.one_in(4)) --length;
  }
  if (size == 0 || overwrites) count = std::min(count, size);
  Tensor index = draft.integers(with_size(outer, dim, count), 0, size - 1);
  if (overwrites && !shape.empty()) {
    // Each line along the dim counts on from a start of its own.
    const std::int64_t step = reference::contiguous_strides(index.shape)[dim];
    for (std::int64_t i = 0; i < index.numel(); ++i) {
      if (i / step % count > 0) index.set(i, {.integer = (index.at(i - step).integer + 1) % size});
    }
  }
  draft.set_tensor("src", with_size(index.shape, dim, count + draft.rng.below(2)));
  draft.set("index indices", index);
  if (draft.rng.one_in(4)) draft.set("dim", None{});
}

void flat_elements(Draft& draft) {
  const auto [self, count] = set_indexed(draft);
  const std::int64_t size = reference::numel(self);
  Shape index = positions(draft, size, count, draft.is("put") && !draft.flag("accumulate"));
  for (std::int64_t& position : index) position = draft.either_end(position, size);
  const Shape shape = draft.rng.one_in(3) ? Shape{1, std::ssize(index)} : Shape{std::ssize(index)};
  draft.set("index", Draft::shaped(draft.set_tensor("source", shape), index));
}

/// A run of dims is indexed, by vectors or by one mask, and the dims before it by None. Those after
/// it may be too.
void advanced_index(Draft& draft) {
  auto [shape, count] = set_indexed(draft);
  const std::int64_t rank = std::ssize(shape);
  const std::int64_t first = draft.rng.one_in(2) ? 0 : draft.dim(rank);
  const std::int64_t last = draft.rng.between(std::min(first + 1, rank), rank);
  const Shape run(shape.begin() + first, shape.begin() + last);
  const bool distinct = draft.has("accumulate") && !draft.flag("accumulate");
  List indices(first);
  if (run.empty() || (!draft.is("_unsafe*") && draft.rng.one_in(4))) {
    const Tensor mask = draft.tensor(run, DType::Bool);
    count = std::ranges::count(mask.data, std::byte{1});
    indices.emplace_back(mask);
  } else {
    const std::int64_t shortest = std::ranges::min(run);
    if (distinct || shortest == 0) count = std::min(count, shortest);
    for (const std::int64_t size : run) {
      Shape index = positions(draft, size, count, distinct);
      for (std::int64_t& position : index) position = draft.either_end(position, size);
      indices.emplace_back(Draft::vector(index, draft.index_dtype()));
    }
  }
  if (draft.rng.one_in(4)) indices.resize(indices.size() + (rank - last));
  const Shape result =
      joined(joined(Sizes(shape).first(first), {count}), Sizes(shape).subspan(last));
  draft.set("indices", indices);
  draft.set_tensor("values", draft.broadcastable(result));
  draft.set("mask", draft.tensor(result, DType::Bool));
}

void fill(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape());
  draft.set_tensor("value", {});
  draft.set_tensor("source", draft.rng.one_in(2) ? shape : Shape{reference::numel(shape) + 1});
}

void search_sorted(Draft& draft) {
  const auto [batch, length, queries] = draft.batched<2>();
  const Parameter* self = draft.parameter("self");
  const bool is_batched =
      draft.is("searchsorted") && self != nullptr && self->type.kind == Type::Kind::Tensor;
  const Shape shape = joined(is_batched ? batch : Shape{}, {length});
  const Tensor unsorted = draft.tensor(shape);
  const List sorted = draft.call("aten::sort", {unsorted});
  const bool has_sorter = draft.has("sorter") && draft.rng.one_in(3);
  draft.set("sorted_sequence boundaries", unsorted);
  draft.set("sorter", None{});
  if (sorted.size() == 2) {
    draft.set(has_sorter ? "sorter" : "sorted_sequence boundaries", sorted[has_sorter ? 1 : 0]);
  }
  draft.set_tensor("self", joined(batch, {queries}));
  draft.offer("side", draft.flag("right") ? "right" : "left");
}

void membership(Draft& draft) {
  const Shape shape = draft.shape();
  draft.set_tensor("elements", shape);
  draft.set_tensor("test_elements",
                   draft.rng.one_in(2) ? shape : Shape{draft.rng.pick({0, 3, 40})});
  draft.set("assume_unique", false);
}

void one_hot(Draft& draft) {
  const std::int64_t classes = draft.size();
  draft.set("self", draft.integers(draft.shape(0, 3), 0, classes - 1));
  draft.set("num_classes", draft.rng.one_in(3) ? -1 : classes);
}

}  // namespace

const RecipeRows kIndexingRecipes = {
    {"index_select index_add index_copy _index_copy index_fill index_reduce", slices_by_index},
    {"gather scatter scatter_add scatter_reduce take_along_dim", elements_along_dim},
    {"take put", flat_elements},
    {"index index_put _index_put_impl _unsafe_index* _unsafe_masked_index*", advanced_index},
    {"masked_fill masked_scatter fill", fill},
    {"searchsorted bucketize", search_sorted},
    {"isin", membership},
    {"one_hot", one_hot},
};

}  // namespace atenfuzz
