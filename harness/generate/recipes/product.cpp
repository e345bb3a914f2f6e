// Products of vectors and matrices.
#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// The term that `addmm` and its like add to the product. In place, it is also the result.
void set_addend(Draft& draft, const Shape& result) {
  draft.set("self", draft.tensor(draft.schema.name.ends_with('_') ? result : draft.broadcastable(result)));
}

void matrix_product(Draft& draft) {
  const auto [m, k, n] = draft.sizes<3>();
  if (draft.has("mat1")) set_addend(draft, {m, n});
  draft.set("mat1 self", draft.tensor({m, k}));
  draft.set("mat2", draft.tensor({k, n}));
}

void batched_product(Draft& draft) {
  const auto [batch, m, k, n] = draft.sizes<4>();
  if (draft.has("batch1")) set_addend(draft, draft.is("addbmm*") ? Shape{m, n} : Shape{batch, m, n});
  draft.set("batch1 self", draft.tensor({batch, m, k}));
  draft.set("batch2 mat2", draft.tensor({batch, k, n}));
}

void matmul(Draft& draft) {
  Shape batch = draft.shape(3, 5);
  const Shape sizes(batch.end() - 3, batch.end());
  batch.resize(batch.size() - 3);
  const auto operand = [&](const Shape& matrix) {
    if (draft.dice.one_in(5)) return draft.tensor({sizes[1]});
    return draft.tensor(draft.dice.one_in(4) ? matrix : joined(draft.broadcastable(batch), matrix));
  };
  draft.set("self", operand({sizes[0], sizes[1]}));
  draft.set("other", operand({sizes[1], sizes[2]}));
}

constexpr RecipeRow kRecipes[] = {
    {"mm addmm _addmm_activation", matrix_product},
    {"bmm baddbmm addbmm", batched_product},
    {"matmul linalg_matmul", matmul},
};

}  // namespace

std::span<const RecipeRow> product_recipes() { return kRecipes; }

}  // namespace atenfuzz
