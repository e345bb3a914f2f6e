#include "harness/generate/recipe.hpp"

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

constexpr std::array kFamilies = {
    attention_recipes, convolution_recipes,   embedding_recipes,    factory_recipes,
    fourier_recipes,   indexing_recipes,      joining_recipes,      linalg_recipes,
    loss_recipes,      normalization_recipes, optimizer_recipes,    padding_recipes,
    pooling_recipes,   product_recipes,       quantization_recipes, recurrent_recipes,
    reduction_recipes, sparse_recipes,        view_recipes};

bool says_backward(std::string_view text) { return contains_any(text, {"_backward"}); }

}  // namespace

Recipe recipe_for(const Schema& schema) {
  // An operator of another library may share a name with one of ATen's, but not its arguments.
  if (!schema.is_aten()) return nullptr;
  const std::string name = out_of_place_name(schema.name);
  for (const auto family : kFamilies) {
    for (const RecipeRow& row : family()) {
      const bool is_meant = !says_backward(name) || says_backward(row.operators);
      if (is_meant && matches_any_glob(name, row.operators)) return row.recipe;
    }
  }
  return nullptr;
}

}  // namespace atenfuzz
