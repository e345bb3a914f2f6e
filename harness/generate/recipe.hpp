// A recipe sets the arguments of a valid call that must fit each other.
#pragma once

#include <span>
#include <string_view>

#include "harness/generate/draft.hpp"

namespace atenfuzz {

using Recipe = void (*)(Draft&);

struct RecipeRow {
  /// Globs, separated by spaces. A name also stands for its in-place form.
  std::string_view operators;
  Recipe recipe;
};

/// One for each file in recipes/.
std::span<const RecipeRow> product_recipes();

/// The first row that names the overload's operator. Null if its arguments' names say enough.
Recipe recipe_for(const Schema& schema);

}  // namespace atenfuzz
