// Looking up rows of a table, singly or in bags.
#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// A gradient may be sparse or scaled by frequency, but not both.
void set_gradient_options(Draft& draft, bool allowed) {
  const bool is_sparse = draft.is("*sparse*") || (allowed && draft.rng.one_in(3));
  draft.set("sparse", is_sparse);
  draft.set("scale_grad_by_freq", allowed && !is_sparse && draft.rng.one_in(2));
}

void embedding(Draft& draft) {
  const auto [batch, rows, features] = draft.batched<2>();
  const DType dtype = draft.index_dtype();
  draft.set_tensor("weight self", {rows, features});
  draft.set("indices", draft.integers(rows > 0 ? batch : Shape{0}, 0, rows - 1, dtype));
  draft.set("padding_idx", draft.rng.between(-1, rows - 1));
  set_gradient_options(draft, true);
}

/// The forward operator leaves out `offset2bag` on its fast paths, so the backward ones cannot be
/// made from its outputs.
void embedding_bag(Draft& draft) {
  constexpr std::int64_t kSum = 0;
  constexpr std::int64_t kMax = 2;
  const auto [rows, features, bags, drawn_count] = draft.sizes<4>();
  const std::int64_t count = rows > 0 ? drawn_count : 0;
  const DType dtype = draft.index_dtype();
  const Shape lengths = draft.partition(count, bags);
  Shape offsets = offsets_of(lengths);
  if (!draft.flag("include_last_offset")) offsets.pop_back();
  const std::int64_t mode =
      draft.is("*per_sample*") ? kSum : draft.rng.below(draft.is("*sparse*") ? 2 : 3);
  draft.set_tensor("weight", {rows, features});
  draft.set("indices", draft.integers({count}, 0, rows - 1, dtype));
  draft.set("offsets", Draft::vector(offsets, dtype));
  draft.set("mode", mode);
  draft.offer("per_sample_weights", mode == kSum ? Value(draft.tensor({count})) : None{});
  draft.set("padding_idx", -1);
  if (draft.rng.one_in(2)) draft.offer("padding_idx", draft.rng.below(rows));
  set_gradient_options(draft, mode != kMax);

  Shape bag_of_each;
  for (std::int64_t bag = 0; bag < bags; ++bag) {
    bag_of_each.insert(bag_of_each.end(), lengths[bag], bag);
  }
  draft.set_tensor("grad", {bags, features});
  draft.set("num_weights", rows);
  draft.set("offset2bag", Draft::vector(bag_of_each, dtype));
  draft.set("bag_size", Draft::vector(lengths, dtype));
  draft.set("maximum_indices", draft.integers({bags, features}, 0, rows - 1, dtype));
}

}  // namespace

const RecipeRows kEmbeddingRecipes = {
    {"embedding embedding_renorm", embedding},
    {"embedding_bag _embedding_bag _embedding_bag_forward_only _embedding_bag*_backward",
     embedding_bag},
};

}  // namespace atenfuzz
