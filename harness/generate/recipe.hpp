// A recipe sets the arguments of a valid call that must fit each other.
#pragma once

#include <initializer_list>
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

using RecipeRows = std::initializer_list<RecipeRow>;

/// For an operator that asks only for an input of such a rank.
template <int lowest, int highest>
void input_of_rank(Draft& draft) {
  draft.set_tensor("self input A x  weight", draft.shape(lowest, highest));
}

/// One for each file in recipes/.
extern const RecipeRows kAttentionRecipes, kConvolutionRecipes, kEmbeddingRecipes, kFactoryRecipes,
    kFourierRecipes, kIndexingRecipes, kJoiningRecipes, kLinalgRecipes, kLossRecipes,
    kNormalizationRecipes, kOptimizerRecipes, kPaddingRecipes, kPoolingRecipes, kProductRecipes,
    kQuantizationRecipes, kRecurrentRecipes, kReductionRecipes, kSparseRecipes, kViewRecipes;

/// The first row that names the overload's operator. Null if its arguments' names say enough.
Recipe recipe_for(const Schema& schema);

}  // namespace atenfuzz
