#include "harness/generate/recipe.hpp"

#include "harness/support/text.hpp"

namespace atenfuzz {

Recipe recipe_for(const Schema& schema) {
  const std::string name = out_of_place_name(schema.name);
  for (const auto family : {product_recipes}) {
    for (const RecipeRow& row : family()) {
      if (matches_any_glob(name, row.operators)) return row.recipe;
    }
  }
  return nullptr;
}

}  // namespace atenfuzz
