// Views, their copies, and the operators that write through one.
#include <algorithm>

#include "harness/generate/recipe.hpp"
#include "harness/generate/recipes/cube.hpp"

namespace atenfuzz {
namespace {

/// Another shape with as many elements.
Shape regrouped(Draft& draft, Shape shape) {
  if (draft.rng.one_in(3)) draft.rng.shuffle(shape);
  Shape result;
  for (const std::int64_t size : shape) {
    if (result.empty() || draft.rng.one_in(2)) result.push_back(1);
    result.back() *= size;
  }
  if (draft.rng.one_in(3)) result.insert(result.begin() + draft.dim(std::ssize(result) + 1), 1);
  return result;
}

/// Sometimes leaves one size for the operator to infer.
Shape with_inferred_size(Draft& draft, const Shape& shape) {
  return draft.rng.one_in(3) ? with_size(shape, draft.dim(std::ssize(shape)), -1) : shape;
}

void reshape(Draft& draft) {
  const Shape shape = draft.set_tensor("other", draft.shape());
  draft.set_tensor("self", regrouped(draft, shape));
  draft.set_integers("size shape", draft.has("stride") ? shape : with_inferred_size(draft, shape));
  draft.set("stride", reference::contiguous_strides(shape));
}

void flatten(Draft& draft) {
  const std::int64_t rank = std::ssize(draft.set_tensor("self", draft.shape()));
  const std::int64_t last = draft.set_dim("end_dim", rank);
  draft.set("start_dim", draft.either_end(draft.dim(last + 1), rank));
}

void unflatten(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape(1));
  const std::int64_t size = shape[draft.set_dim("dim", std::ssize(shape))];
  const Shape factors = size % 2 == 0 ? Shape{2, size / 2} : Shape{size};
  draft.set("sizes", with_inferred_size(draft, regrouped(draft, factors)));
}

void expand(Draft& draft) {
  const Shape large = draft.set_tensor("other", draft.shape());
  const Shape small = draft.broadcastable(large);
  const bool shrinks = draft.is("sum_to_size");
  draft.set_tensor("self", shrinks ? large : small);
  const bool keeps_last = !small.empty() && draft.rng.one_in(4);
  draft.set("size", shrinks      ? small
                    : keeps_last ? with_size(large, std::ssize(large) - 1, -1)
                                 : large);
}

void squeeze(Draft& draft) {
  Shape shape = draft.shape();
  for (std::int64_t& size : shape) size = size != 0 && draft.rng.one_in(2) ? 1 : size;
  draft.set_tensor("self", shape);
}

void unsqueeze(Draft& draft) {
  draft.set_dim("dim", std::ssize(draft.set_tensor("self", draft.shape())) + 1);
}

void permute(Draft& draft) {
  const std::int64_t rank = std::ssize(draft.set_tensor("self", draft.shape()));
  const std::int64_t count = draft.has("dims") ? rank : draft.rng.between(0, rank);
  for (const char* name : {"dims", "source", "destination"}) {
    draft.set(name, draft.dims(rank, count));
    draft.set_dim(name, rank);
  }
}

void select(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape(1));
  const std::int64_t dim = draft.set_dim("dim", std::ssize(shape));
  draft.set_dim("index", shape[dim]);
  draft.set_tensor("src", without_dim(shape, dim));
}

void narrow(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape(1));
  const std::int64_t size = shape[draft.set_dim("dim", std::ssize(shape))];
  const std::int64_t start = draft.rng.between(0, size);
  draft.set("start", start < size ? draft.either_end(start, size) : start);
  draft.set("start", Draft::shaped({}, Shape{start}));
  draft.set("length", draft.rng.between(0, size - start));
}

void slice(Draft& draft) {
  const Shape shape = draft.shape(1);
  const std::int64_t dim = draft.set_dim("dim", std::ssize(shape));
  const std::int64_t size = shape[dim];
  const std::int64_t start = draft.rng.below(size);
  const std::int64_t end = draft.rng.between(start, size);
  const std::int64_t step = draft.rng.pick({1, 1, 2, 3});
  draft.set("start", draft.either_end(start, size));
  draft.set("end", end < size ? draft.either_end(end, size) : end + draft.rng.pick({0, 0, 100}));
  if (start == 0) draft.offer("start", 0);
  if (end == size && draft.rng.one_in(3)) draft.set("end", None{});
  draft.set("step", step);
  draft.set_tensor("self", shape);
  // `slice_inverse` goes back from the part to the whole, which must fit in the part's storage.
  const std::int64_t length = draft.is("slice_inverse") ? size : (end - start + step - 1) / step;
  draft.set_tensor("src", with_size(shape, dim, length));
}

void unfold(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape());
  const std::int64_t size = size_at(shape, draft.set_dim("dimension", std::ssize(shape)));
  draft.set("size", draft.rng.one_in(8) ? 0 : draft.rng.between(size > 0 ? 1 : 0, size));
}

void diagonal(Draft& draft) {
  const Shape shape = draft.set_tensor("self A", draft.shape(2));
  const Shape order = draft.permutation(std::ssize(shape));
  const std::int64_t offset = draft.rng.between(-2, 2);
  draft.set("dim1", draft.either_end(order[0], std::ssize(shape)));
  draft.set("dim2", draft.either_end(order[1], std::ssize(shape)));
  draft.set("offset", offset);
  const std::int64_t length = std::min(shape[order[0]] + std::min<std::int64_t>(offset, 0),
                                       shape[order[1]] - std::max<std::int64_t>(offset, 0));
  const auto [first, second] = std::minmax(order[0], order[1]);
  const Shape rest = without_dim(without_dim(shape, second), first);
  draft.set_tensor("src", joined(rest, {std::max<std::int64_t>(length, 0)}));
}

void embed_diagonal(Draft& draft) {
  const Shape dims = draft.dims(std::ssize(draft.set_tensor("self", draft.shape(1, 3))) + 1, 2);
  draft.set("dim1", dims[0]);
  draft.set("dim2", dims[1]);
}

void fill_diagonal(Draft& draft) {
  const auto [rows, columns] = draft.sizes<2>();
  draft.set_tensor(
      "self", draft.rng.one_in(4) ? Shape(3, cube_side(draft, columns, 3)) : Shape{rows, columns});
}

/// Sizes, strides and an offset, and a tensor that is large enough for them.
void strided(Draft& draft) {
  const Shape shape = draft.shape(0, 3);
  // What is written through a view must not overlap itself.
  const bool is_dense = draft.has("src") || draft.rng.one_in(2);
  const Strides strides =
      is_dense ? reference::contiguous_strides(shape) : draft.numbers(std::ssize(shape), 0, 4);
  const std::int64_t offset = draft.rng.pick({0, 0, 1, 2});
  draft.set_tensor("self", shape);
  draft.set_tensor("source self", {offset + reference::extent(shape, strides)});
  draft.set_tensor("src", shape);
  draft.set("size", shape);
  draft.set("stride", strides);
  draft.offer("storage_offset", offset);
}

void pairs(Draft& draft) { draft.set_tensor("self", joined(draft.shape(0, 3), {2})); }

}  // namespace

const RecipeRows kViewRecipes = {
    {"view view_copy view_as _unsafe_view reshape reshape_as _reshape_*", reshape},
    {"flatten", flatten},
    {"unflatten", unflatten},
    {"expand expand_copy expand_as broadcast_to sum_to_size", expand},
    {"squeeze squeeze_copy", squeeze},
    {"unsqueeze unsqueeze_copy", unsqueeze},
    {"permute permute_copy movedim moveaxis", permute},
    {"select select_copy select_scatter", select},
    {"narrow narrow_copy", narrow},
    {"slice slice_*", slice},
    {"unfold unfold_copy", unfold},
    {"diagonal diagonal_* linalg_diagonal", diagonal},
    {"diag_embed", embed_diagonal},
    {"fill_diagonal", fill_diagonal},
    {"as_strided as_strided_* set *empty_strided", strided},
    {"view_as_complex*", pairs},
    {"t t_copy", input_of_rank<0, 2>},
    {"diag", input_of_rank<1, 2>},
    {"diagflat", input_of_rank<0, 2>},
    {"trace matrix_H", input_of_rank<2, 2>},
    {"tril triu mT mH adjoint fliplr", input_of_rank<2, 4>},
};

}  // namespace atenfuzz
