// Factorizations, solvers and norms of matrices.
#include <algorithm>
#include <cmath>

#include "harness/generate/recipe.hpp"
#include "harness/generate/recipes/cube.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kMatrix = "A self input";

/// Square matrices whose diagonals dominate, so that they are well conditioned. A Hermitian one is
/// then positive definite as well.
Tensor dominant(Draft& draft, const Shape& batch, std::int64_t size, bool hermitian) {
  const DType dtype = draft.theme.dtype;
  Tensor matrices = draft.tensor(joined(batch, {size, size}), dtype, Elements::Unit);
  for (std::int64_t i = 0, count = matrices.numel(); i < count; ++i) {
    const std::int64_t row = i / size % size;
    const std::int64_t column = i % size;
    if (row == column) {
      matrices.set(i, number_of(dtype, real_part(dtype, matrices.at(i)) + (2.0 * size)));
    } else if (hermitian && row > column) {
      Number mirrored = matrices.at(i - ((row - column) * (size - 1)));
      mirrored.imag = -mirrored.imag;
      matrices.set(i, mirrored);
    }
  }
  return matrices;
}

bool wants_hermitian(Draft& draft) {
  return draft.is("*cholesky* *eigh *eigvalsh *symeig* *ldl* *sqrth") ||
         draft.flag("hermitian symmetric");
}

Tensor square_matrices(Draft& draft, const Shape& batch, std::int64_t size) {
  const bool hermitian = wants_hermitian(draft);
  // Arbitrary values reach the pivoting and the singular cases.
  if (!hermitian && draft.rng.one_in(3)) return draft.tensor(joined(batch, {size, size}));
  Tensor matrices = dominant(draft, batch, size, hermitian);
  // Without its diagonal a matrix is indefinite, and needs swaps and blocks of two rows.
  if (draft.is("*ldl*") && draft.rng.one_in(2)) {
    for (std::int64_t i = 0, count = matrices.numel(); i < count; ++i) {
      if (i / size % size == i % size && !draft.rng.one_in(4)) matrices.set(i, Number{});
    }
  }
  return matrices;
}

/// Sets arguments to the outputs of a factorization. If the target rejects it, as it does most
/// dtypes, they are the matrix and a vector of ones.
void set_factors(Draft& draft, Words factorizations, const Tensor& matrix, std::string_view factors,
                 std::string_view vector, DType vector_dtype) {
  const std::int64_t rank = matrix.rank();
  const std::int64_t length = std::min(matrix.shape[rank - 2], matrix.shape[rank - 1]);
  List outputs;
  for (const std::string_view op : factorizations) {
    if (outputs.size() < 2) outputs = draft.call(op, {matrix});
  }
  if (outputs.size() < 2) {
    outputs = {matrix, Draft::filled(joined(Sizes(matrix.shape).first(rank - 2), {length}), 1,
                                     vector_dtype)};
  }
  draft.set(factors, outputs[0]);
  draft.set(vector, outputs[1]);
}

void set_lu_factors(Draft& draft, const Tensor& matrix) {
  set_factors(draft, {"aten::linalg_lu_factor_ex", "aten::_lu_with_info"}, matrix, "LU LU_data",
              "pivots LU_pivots", DType::Int32);
}

double matrix_order(Draft& draft) {
  return draft.rng.pick({1.0, -1.0, 2.0, -2.0, HUGE_VAL, -HUGE_VAL});
}

void square(Draft& draft) {
  const auto [batch, size] = draft.batched<1>(draft.is("eig") ? 0 : 2);
  draft.set(kMatrix, square_matrices(draft, batch, cube_side(draft, size, 2, batch)));
  draft.set("n", draft.rng.between(-2, 5));
  if (draft.is("linalg_ldl_factor*") && is_complex(draft.theme.dtype)) draft.set("hermitian", true);
  draft.offer("p", matrix_order(draft));
}

void rectangular(Draft& draft) {
  const auto [batch, rows, columns] = draft.batched<2>();
  const bool is_tall = draft.is("linalg_polar");
  const std::int64_t width = is_tall ? cube_side(draft, columns, 2, batch) : columns;
  draft.set_tensor(kMatrix, joined(batch, {is_tall ? std::max(rows, width) : rows, width}));
  if (wants_hermitian(draft)) {
    draft.set(kMatrix, dominant(draft, batch, cube_side(draft, columns, 2, batch), true));
  }
  if (draft.context.target.device == "cpu") {
    draft.set("driver", None{});
    draft.set("pivot", true);
  }
  for (const char* name : {"atol tol rcond", "rtol"}) {
    draft.offer(name, Draft::filled(draft.broadcastable(batch), 1e-3, DType::Float64));
    draft.offer(name, 1e-3);
  }
}

void solve(Draft& draft) {
  const auto [batch, drawn_size, count] = draft.batched<2>();
  const std::int64_t size = cube_side(draft, drawn_size, 2, batch);
  const Tensor matrix = square_matrices(draft, batch, size);
  const bool from_right = draft.has("left") && !draft.flag("left");
  Shape sides =
      joined(draft.broadcastable(batch), from_right ? Shape{count, size} : Shape{size, count});
  if (draft.is("_*_helper")) sides = joined(batch, {size, count});
  if (draft.is("*linalg_solve *linalg_solve_ex") && !from_right && draft.rng.one_in(4)) {
    sides = {size};
  }
  draft.set_tensor("B other self", sides);
  if (draft.has("LD")) {
    set_factors(draft, {"aten::linalg_ldl_factor_ex"}, matrix, "LD", "pivots", DType::Int32);
  } else if (draft.has("LU LU_data")) {
    set_lu_factors(draft, matrix);
  } else {
    draft.set("A input2 input self", matrix);
  }
}

void least_squares(Draft& draft) {
  const auto [batch, rows, columns, count] = draft.batched<3>(draft.is("lstsq") ? 0 : 1);
  const bool is_vector = draft.rng.one_in(4);
  Tensor matrices = draft.tensor(joined(batch, {rows, columns}));
  // With a repeated column the rank is lower, and the solution is the one of least norm.
  if (columns > 1 && draft.rng.one_in(3)) {
    for (std::int64_t i = 0, total = matrices.numel(); i < total; i += columns) {
      matrices.set(i, matrices.at(i + 1));
    }
  }
  draft.set(kMatrix, matrices);
  draft.offer("rcond", draft.rng.pick({1e-8, 1e-2, 0.3}));
  if (draft.context.target.device != "cpu") draft.offer("driver", "gels");
  draft.set_tensor("b self", joined(batch, is_vector ? Shape{rows} : Shape{rows, count}));
}

void unpack_lu(Draft& draft) { set_lu_factors(draft, draft.tensor(draft.shape(2, 4))); }

void reflectors(Draft& draft) {
  const auto [batch, extra, drawn_columns, count] = draft.batched<3>(1);
  const std::int64_t columns = cube_side(draft, drawn_columns, 2, batch);
  const std::int64_t rows = columns + std::max<std::int64_t>(extra - 1, 0);
  const Tensor matrix = draft.tensor(joined(batch, {rows, columns}));
  set_factors(draft, {"aten::geqrf"}, matrix, "input self", "tau input2", draft.theme.dtype);
  draft.set_tensor("input3",
                   joined(batch, draft.flag("left") ? Shape{rows, count} : Shape{count, rows}));
}

/// A square matrix, seen as a tensor whose leading dims multiply to as much as its last one.
void square_tensor(Draft& draft) {
  Shape leading = draft.shape(1, 2);
  for (std::int64_t& length : leading) length = cube_side(draft, length, 2 * std::ssize(leading));
  draft.set_tensor("other", leading);
  const std::int64_t size = reference::numel(leading);
  draft.set("self", with_shape(dominant(draft, {}, size, false), joined(leading, {size})));
  draft.set("ind", std::ssize(leading));
  draft.offer("dims", Shape{std::ssize(leading)});
}

void matrix_norm(Draft& draft) {
  const std::int64_t highest_rank = draft.has("dim") ? 4 : 2;
  const std::int64_t rank = std::ssize(draft.set_tensor("self", draft.shape(2, highest_rank)));
  draft.set("dim", draft.dims(rank, 2));
  draft.offer("dtype", draft.theme.dtype);
}

void vector_or_matrix_norm(Draft& draft) {
  const Parameter* order = draft.parameter("ord");
  if (order != nullptr && order->type.kind == Type::Kind::String) return matrix_norm(draft);
  const std::int64_t rank = std::ssize(draft.set_tensor("self", draft.shape()));
  draft.offer("dim", draft.dims(rank, draft.rng.between(1, 2)));
  if (!draft.rng.one_in(4)) draft.offer("ord", matrix_order(draft));
  draft.offer("dtype", draft.theme.dtype);
}

void error_codes(Draft& draft) {
  const bool is_matrix = draft.flag("is_matrix");
  draft.set("info", Tensor::zeros(DType::Int32, is_matrix ? Shape{} : draft.shape(1, 2)));
}

}  // namespace

const RecipeRows kLinalgRecipes = {
    {"det logdet slogdet *linalg_det *linalg_slogdet inverse _inverse_helper linalg_inv "
     "linalg_inv_ex "
     "cholesky cholesky_inverse linalg_cholesky* eig *linalg_eig* symeig _symeig_helper "
     "linalg_ldl_factor* *matrix_exp *matrix_power linalg_matrix_sqrth linalg_cond",
     square},
    {"qr *linalg_qr* geqrf svd _svd_helper *linalg_svd* linalg_lu linalg_lu_factor* _lu_with_info "
     "pinverse linalg_pinv *matrix_rank linalg_polar",
     rectangular},
    {"solve _solve_helper *linalg_solve linalg_solve_* _linalg_solve_ex *cholesky_solve* "
     "triangular_solve *lu_solve linalg_ldl_solve",
     solve},
    {"lstsq linalg_lstsq", least_squares},
    {"lu_unpack", unpack_lu},
    {"orgqr ormqr linalg_householder_product", reflectors},
    {"linalg_tensorinv linalg_tensorsolve", square_tensor},
    {"linalg_matrix_norm nuclear_norm", matrix_norm},
    {"linalg_norm frobenius_norm", vector_or_matrix_norm},
    {"_linalg_check_errors", error_codes},
};

}  // namespace atenfuzz
