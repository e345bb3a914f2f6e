#include "harness/generate/recipe.hpp"

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

constexpr std::array kFamilies = {
    &kAttentionRecipes, &kConvolutionRecipes,   &kEmbeddingRecipes,    &kFactoryRecipes,
    &kFourierRecipes,   &kIndexingRecipes,      &kJoiningRecipes,      &kLinalgRecipes,
    &kLossRecipes,      &kNormalizationRecipes, &kOptimizerRecipes,    &kPaddingRecipes,
    &kPoolingRecipes,   &kProductRecipes,       &kQuantizationRecipes, &kRecurrentRecipes,
    &kReductionRecipes, &kSparseRecipes,        &kViewRecipes};

bool says_backward(std::string_view text) { return contains_any(text, {"_backward"}); }

}  // namespace

Recipe recipe_for(const Schema& schema) {
  // An operator of another library may share a name with one of ATen's, but not its arguments.
  if (!schema.is_aten()) return nullptr;
  const std::string name = out_of_place_name(schema.name);
  for (const RecipeRows* family : kFamilies) {
    for (const RecipeRow& row : *family) {
      const bool is_meant = !says_backward(name) || says_backward(row.operators);
      if (is_meant && matches_any_glob(name, row.operators)) return row.recipe;
    }
  }
  return nullptr;
}

}  // namespace atenfuzz
