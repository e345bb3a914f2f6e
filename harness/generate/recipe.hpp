// A recipe sets the arguments of a valid call that must fit each other.
#pragma once

#include <span>
#include <string_view>

#include "harness/generate/draft.hpp"

namespace atenfuzz {

using Recipe = void (*)(Draft&);

struct RecipeRow {
  /// Globs, separated by spaces. A name also stands for its in-place form. Only a row that says
  /// `_backward` applies to backward operators: most are better made from their forward one.
  std::string_view operators;
  Recipe recipe;
};

/// For an operator that asks only for an input of such a rank.
template <int lowest, int highest>
void input_of_rank(Draft& draft) {
  draft.set_tensor("self input A x  weight", draft.shape(lowest, highest));
}

/// One for each file in recipes/.
std::span<const RecipeRow> attention_recipes();
std::span<const RecipeRow> convolution_recipes();
std::span<const RecipeRow> embedding_recipes();
std::span<const RecipeRow> factory_recipes();
std::span<const RecipeRow> fourier_recipes();
std::span<const RecipeRow> indexing_recipes();
std::span<const RecipeRow> joining_recipes();
std::span<const RecipeRow> linalg_recipes();
std::span<const RecipeRow> loss_recipes();
std::span<const RecipeRow> normalization_recipes();
std::span<const RecipeRow> optimizer_recipes();
std::span<const RecipeRow> padding_recipes();
std::span<const RecipeRow> pooling_recipes();
std::span<const RecipeRow> product_recipes();
std::span<const RecipeRow> quantization_recipes();
std::span<const RecipeRow> recurrent_recipes();
std::span<const RecipeRow> reduction_recipes();
std::span<const RecipeRow> sparse_recipes();
std::span<const RecipeRow> view_recipes();

/// The first row that names the overload's operator. Null if its arguments' names say enough.
Recipe recipe_for(const Schema& schema);

}  // namespace atenfuzz
