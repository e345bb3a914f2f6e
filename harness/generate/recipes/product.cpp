// Products of vectors, matrices and tensors, and distances between rows.
#include <algorithm>
#include <string>

#include "harness/generate/recipe.hpp"
#include "harness/generate/recipes/cube.hpp"

namespace atenfuzz {
namespace {

/// The term that `addmm` and its like add to the product. In place, it is also the result.
void set_addend(Draft& draft, const Shape& result) {
  draft.set_tensor("self", draft.schema.name.ends_with('_') ? result : draft.broadcastable(result));
}

void matrix_product(Draft& draft) {
  const auto [m, k, n] = draft.sizes<3>();
  if (draft.has("beta")) set_addend(draft, {m, n});
  draft.set_tensor("mat1 sparse self", {m, k});
  draft.set_tensor("mat2 dense", {k, n});
}

void matrix_products(Draft& draft) {
  const auto [m, k, n] = draft.sizes<3>();
  const std::int64_t other = draft.size();
  draft.set("self", List{draft.tensor({m, k}), draft.tensor({other, m})});
  draft.set("mat2", List{draft.tensor({k, n}), draft.tensor({m, other})});
}

void batched_product(Draft& draft) {
  const auto [batch, m, k, n] = draft.sizes<4>();
  if (draft.has("beta")) set_addend(draft, draft.is("addbmm") ? Shape{m, n} : Shape{batch, m, n});
  draft.set_tensor("batch1 self", {batch, m, k});
  draft.set_tensor("batch2 mat2", {batch, k, n});
}

void grouped_product(Draft& draft) {
  constexpr std::int64_t kAlignment = 8;  // rows must be multiples of 16 bytes
  const auto [groups, m, k, n] = draft.sizes<4>();
  const bool is_ragged = draft.rng.one_in(2);
  const Shape ends = without_dim(offsets_of(draft.partition(m, groups)), 0);
  draft.set_tensor("self", joined(is_ragged ? Shape{} : Shape{groups}, {m, k * kAlignment}));
  draft.set_tensor("mat2", {groups, k * kAlignment, n * kAlignment});
  draft.set("offs", is_ragged ? Value(Draft::vector(ends, DType::Int32)) : None{});
  draft.set("bias", None{});
  draft.offer("out_dtype", draft.theme.dtype);
}

void matrix_vector_product(Draft& draft) {
  const auto [m, k] = draft.sizes<2>();
  if (draft.has("beta")) set_addend(draft, {m});
  draft.set_tensor("mat self", {m, k});
  draft.set_tensor("vec", {k});
}

void outer_product(Draft& draft) {
  const auto [m, n] = draft.sizes<2>();
  if (draft.has("beta")) set_addend(draft, {m, n});
  draft.set_tensor("vec1 self", {m});
  draft.set_tensor("vec2", {n});
}

void dot_product(Draft& draft) {
  draft.set_tensor("tensor other", draft.set_tensor("self", draft.shape(1, 1)));
}

void matmul(Draft& draft) {
  const auto [batch, m, k, n] = draft.batched<3>();
  for (const auto& [name, matrix] : {std::pair("self", Shape{m, k}), {"other", {k, n}}}) {
    const Shape shape = draft.rng.one_in(4) ? matrix : joined(draft.broadcastable(batch), matrix);
    draft.set_tensor(name, draft.rng.one_in(5) ? Shape{k} : shape);
  }
}

void chain(Draft& draft) {
  const Shape sizes = draft.shape(3, 5);
  List matrices;
  for (std::size_t i = 1; i < sizes.size(); ++i) {
    const bool is_end = i == 1 || i + 1 == sizes.size();
    const bool is_vector = is_end && draft.is("linalg_multi_dot") && draft.rng.one_in(4);
    const Shape matrix{sizes[i - 1], sizes[i]};
    matrices.emplace_back(draft.tensor(is_vector ? without_dim(matrix, i == 1 ? 0 : 1) : matrix));
  }
  draft.set("matrices tensors", matrices);
}

/// Each dim belongs to the left operand, to the right one, or to both.
void contraction(Draft& draft) {
  const Shape sizes = draft.shape();
  const std::int64_t rank = std::ssize(sizes);
  const std::int64_t shared = draft.is("inner")  ? std::min<std::int64_t>(rank, 1)
                              : draft.is("kron") ? 0
                                                 : draft.rng.between(0, rank);
  const auto middle = sizes.begin() + draft.rng.between(0, rank - shared);
  Shape left = joined(Shape(sizes.begin(), middle), Sizes(sizes).last(shared));
  const Shape right(middle, sizes.end());
  Shape left_dims = draft.permutation(shared);
  Shape right_dims = left_dims;
  for (std::int64_t& dim : left_dims) dim += middle - sizes.begin();
  for (std::int64_t& dim : right_dims) dim -= shared;
  if (draft.is("inner") && draft.rng.one_in(5)) left.clear();
  draft.set_tensor("self", left);
  draft.set_tensor("other", right);
  draft.set("dims_self", left_dims);
  draft.set("dims_other", right_dims);
}

void einsum(Draft& draft) {
  auto sizes = draft.sizes<4>();  // of i, j, k and the ellipsis
  const std::string equation =
      draft.rng.pick({"ij,jk->ik", "ij,jk", "ii->i", "ii", "ij->ji", "ijk->", "i,j->ij", "i,i",
                      ",ij", ".ij,.jk->.ik", "ij,ij->j", "ij,jk,k->i", ".i->.", "iij,k->kj"});
  if (equation.starts_with("ii")) sizes[0] = cube_side(draft, sizes[0], 2, Shape{sizes[1]});
  List tensors;
  Shape shape;
  for (const char label : equation.substr(0, equation.find('-')) + ',') {
    if (label == ',') {
      tensors.emplace_back(draft.tensor(std::exchange(shape, {})));
    } else {
      shape.push_back(label == '.' ? sizes.back() : sizes.at(label - 'i'));
    }
  }
  std::string spelt;
  for (const char label : equation) spelt.append(label == '.' ? 3 : 1, label);
  draft.set("equation", spelt);
  draft.set("tensors", tensors);
  draft.set("path", None{});
}

void linear(Draft& draft) {
  const auto [batch, in, out] = draft.batched<2>();
  const Shape result = draft.rng.one_in(6) ? Shape{} : Shape{out};
  draft.set_tensor("input", joined(batch, {in}));
  draft.set_tensor("weight", joined(result, {in}));
  draft.offer("bias", draft.tensor(result));
}

void bilinear(Draft& draft) {
  auto [batch, left, right, out] = draft.batched<3>();
  if (draft.has("i1")) batch.resize(1, 1);
  draft.set_tensor("input1 i1", joined(batch, {left}));
  draft.set_tensor("weight i2", {out, left, right});
  draft.set_tensor("input2 i3", joined(batch, {right}));
  draft.offer("bias", draft.tensor({out}));
  // `_trilinear` lines its operands up as [batch, out, left, right].
  draft.set("expand1", Shape{1, 3});
  draft.set("expand2", Shape{0});
  draft.set("expand3", Shape{1, 2});
  draft.set("sumdim", Shape{2, 3});
  draft.set("unroll_dim", draft.dim(4));
}

void linear_combination(Draft& draft) {
  const auto [rest, terms, results] = draft.batched<2>();
  draft.set_tensor("input", joined({terms}, rest));
  draft.set("coefficients", draft.tensor({results, terms}, real_dtype(draft.theme.dtype)));
}

void cross_product(Draft& draft) {
  Shape shape = draft.shape(0, 3);
  const std::int64_t dim = draft.set_dim("dim", std::ssize(shape) + 1);
  shape.insert(shape.begin() + dim, 3);
  draft.set_tensor("self", shape);
  draft.set_tensor("other", shape);
}

void row_distances(Draft& draft) {
  const auto [batch, left, right, features] = draft.batched<3>(1);
  draft.set_tensor("x1", joined(batch, {left, features}));
  draft.set_tensor("x2", joined(draft.broadcastable(batch), {right, features}));
}

}  // namespace

const RecipeRows kProductRecipes = {
    {"mm addmm _addmm_activation smm sspaddmm _sparse_mm _sparse_addmm", matrix_product},
    {"_foreach_mm", matrix_products},
    {"bmm baddbmm _baddbmm_mkl addbmm", batched_product},
    {"_grouped_mm", grouped_product},
    {"mv addmv", matrix_vector_product},
    {"outer ger addr", outer_product},
    {"dot vdot", dot_product},
    {"matmul linalg_matmul", matmul},
    {"chain_matmul linalg_multi_dot", chain},
    {"tensordot inner kron", contraction},
    {"einsum", einsum},
    {"linear", linear},
    {"bilinear _trilinear", bilinear},
    {"_compute_linear_combination", linear_combination},
    {"cross linalg_cross", cross_product},
    {"cdist _cdist_forward _euclidean_dist", row_distances},
    {"pdist _pdist_forward", input_of_rank<2, 2>},
};

}  // namespace atenfuzz
