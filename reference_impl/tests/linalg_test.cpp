// The solvers and factorisations, and their checks of what an implementation returns.
#include <catch2/catch_test_macros.hpp>
#include <numbers>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

std::string_view verdict_on(const Answer& answer, const std::vector<Tensor>& results) {
  const auto violation = outputs(answer).check(results);
  return violation ? violation->rule : "right";
}

Tensor two_by_two(double a, double b, double c, double d) { return floats({2, 2}, {a, b, c, d}); }

Tensor int32s(const Shape& shape, const Values& values) {
  return tensor(DType::Int32, shape, values);
}

}  // namespace

TEST_CASE("a solution is judged by its residual") {
  const Tensor a = two_by_two(2, 1, 0, 4);
  const Tensor b = floats({2}, {4, 8});
  const Answer solve = call("linalg_solve", {{"A", a}, {"B", b}});
  CHECK(verdict_on(solve, {floats({2}, {1, 2})}) == "right");
  CHECK(verdict_on(solve, {floats({2}, {1, 2.01})}) == "the result does not solve the system");
  const Answer inverse = call("inverse", {{"self", a}});
  CHECK(verdict_on(inverse, {two_by_two(0.5, -0.125, 0, 0.25)}) == "right");
  CHECK(verdict_on(inverse, {two_by_two(0.5, kInfinity, 0, 0.25)}) ==
        "the result is not the inverse");
  const Answer unit = call("linalg_solve_triangular", {{"self", a},
                                                       {"B", floats({1, 2}, {1, 3})},
                                                       {"upper", true},
                                                       {"left", false},
                                                       {"unitriangular", true}});
  CHECK(verdict_on(unit, {floats({1, 2}, {1, 2})}) == "right");
}

TEST_CASE("only a matrix that is surely singular must be refused") {
  const Tensor singular = two_by_two(1, 2, 0, 0);
  CHECK(rule(call("linalg_inv", {{"A", singular}})) == "a matrix cannot be factorised");
  CHECK(outputs(call("linalg_inv", {{"A", two_by_two(1, 2, 3, 6)}})).may_reject ==
        Exemption::IllConditioned);
  CHECK(rule(call("linalg_inv", {{"A", floats({0, 1})}})) == "a matrix is not square");
  CHECK(verdict_on(call("linalg_inv_ex", {{"A", singular}}), {singular, int32s({}, {2})}) ==
        "right");
  CHECK(verdict_on(call("linalg_inv_ex", {{"A", singular}}), {singular, int32s({}, {0})}) ==
        "info misses a failure");
}

TEST_CASE("Cholesky's factor is triangular, with a positive diagonal") {
  const Tensor a = two_by_two(4, 2, 2, 10);
  const Tensor l = two_by_two(2, 0, 1, 3);
  const Answer answer = call("linalg_cholesky", {{"self", a}});
  CHECK(verdict_on(answer, {l}) == "right");
  CHECK(verdict_on(answer, {two_by_two(2, 0, 1, -3)}) == "the factor's diagonal is not positive");
  CHECK(verdict_on(answer, {two_by_two(2, 0, 0, 3)}) == "the factor times its adjoint is not A");
  CHECK(verdict_on(call("linalg_cholesky", {{"self", a}, {"upper", true}}), {l}) ==
        "the factor is not triangular");
  CHECK(verdict_on(call("cholesky_solve", {{"self", a}, {"input2", l}}),
                   {two_by_two(1, 0, 0, 1)}) == "right");
  CHECK(rule(call("linalg_cholesky", {{"self", two_by_two(1, 2, 2, 1)}})) ==
        "a matrix cannot be factorised");
  CHECK(outputs(call("linalg_cholesky", {{"self", l}})).may_reject == Exemption::NotHermitian);
}

TEST_CASE("LU factors take the largest pivot, and multiply to A") {
  const Tensor a = two_by_two(1, 3, 2, 4);
  const Tensor packed = two_by_two(2, 4, 0.5, 1);
  const Tensor swap = int32s({2}, {2, 2});
  const Answer answer = call("linalg_lu_factor", {{"A", a}, {"pivot", true}});
  CHECK(verdict_on(answer, {packed, swap}) == "right");
  CHECK(verdict_on(answer, {packed, int32s({2}, {1, 2})}) == "P times L times U is not A");
  CHECK(verdict_on(answer, {packed, int32s({2}, {3, 2})}) == "a pivot names no row");
  CHECK(verdict_on(answer, {two_by_two(1, 3, 2, -2), int32s({2}, {1, 2})}) ==
        "a pivot is not the largest");
  CHECK(verdict_on(call("linalg_lu", {{"A", a}, {"pivot", true}}), {a, a, a}) ==
        "P is not a permutation");
  CHECK(verdict_on(call("linalg_lu_solve", {{"LU", packed}, {"pivots", swap}, {"B", a}}),
                   {two_by_two(1, 0, 0, 1)}) == "right");
}

TEST_CASE("a determinant and its logarithm have a sign") {
  const Tensor a = two_by_two(1, 3, 2, 4);
  const Tensor log_two = floats({}, {std::numbers::ln2});
  CHECK(verdict_on(call("det", {{"self", a}}), {floats({}, {-2})}) == "right");
  CHECK(verdict_on(call("det", {{"self", a}}), {floats({}, {-2.01})}) ==
        "the result is not the determinant");
  CHECK(verdict_on(call("det", {{"self", floats({0, 0})}}), {floats({}, {1})}) == "right");
  CHECK(verdict_on(call("slogdet", {{"self", a}}), {floats({}, {-1}), log_two}) == "right");
  CHECK(verdict_on(call("slogdet", {{"self", a}}), {floats({}, {1}), log_two}) ==
        "the sign is not that of the determinant");
  CHECK(verdict_on(call("logdet", {{"self", a}}), {log_two}) ==
        "a negative determinant has a logarithm");
  CHECK(verdict_on(call("logdet", {{"self", floats({1, 1})}}), {floats({}, {-kInfinity})}) ==
        "right");
}

TEST_CASE("singular values descend, and decide the rank, the pseudo-inverse and the norms") {
  const Tensor a = floats({1, 2}, {3, 4});
  const Tensor one = floats({1, 1}, {1});
  const Answer answer = call("linalg_svd", {{"A", a}});
  CHECK(verdict_on(answer, {one, floats({1}, {5}), floats({1, 2}, {0.6, 0.8})}) == "right");
  CHECK(verdict_on(answer, {one, floats({1}, {5}), floats({1, 2}, {0.8, 0.6})}) ==
        "the factors do not multiply to A");
  CHECK(verdict_on(answer, {one, floats({1}, {1}), a}) ==
        "the singular vectors are not orthonormal");
  const Tensor square = two_by_two(3, 0, 4, 5);  // its singular values are √45 and √5
  CHECK(verdict_on(call("linalg_svdvals", {{"A", square}}), {floats({2}, {6.7082039, 2.236068})}) ==
        "right");
  CHECK(verdict_on(call("linalg_svdvals", {{"A", square}}), {floats({2}, {2.236068, 6.7082039})}) ==
        "S does not descend to zero");
  CHECK(verdict_on(call("linalg_pinv", {{"self", a}}), {floats({2, 1}, {0.12, 0.16})}) == "right");
  CHECK(verdict_on(call("linalg_pinv", {{"self", a}, {"atol", 6.0}}),
                   {floats({2, 1}, {0.12, 0.16})}) == "the result is not the pseudo-inverse");
  CHECK(text(call("linalg_matrix_rank", {{"self", square}, {"rtol", 0.5}})) == "int64[] 1");
  CHECK(text(call("linalg_matrix_norm",
                  {{"self", square}, {"ord", std::string("nuc")}, {"dim", integers({0, 1})}})) ==
        "float32[] 8.94427");
  CHECK(text(call("linalg_matrix_norm", {{"self", square},
                                         {"ord", integer(1)},
                                         {"dim", integers({1, 0})},
                                         {"keepdim", true}})) == "float32[1,1] 9");
}

TEST_CASE("eigh reads one triangle, and eig may give its values in any order") {
  const Tensor a = two_by_two(2, 0, 1, 2);
  CHECK(verdict_on(call("linalg_eigvalsh", {{"self", a}, {"UPLO", std::string("L")}}),
                   {floats({2}, {1, 3})}) == "right");
  CHECK(verdict_on(call("linalg_eigvalsh", {{"self", a}, {"UPLO", std::string("U")}}),
                   {floats({2}, {1, 3})}) == "these are not the eigenvalues");
  CHECK(verdict_on(call("linalg_eigh", {{"self", a}, {"UPLO", std::string("L")}}),
                   {floats({2}, {1, 3}), two_by_two(1, 0, 0, 1)}) ==
        "these are not the eigenvectors");
  const Tensor turn = two_by_two(0, -1, 1, 0);
  const auto pair = [](const Values& parts) { return tensor(DType::Complex64, {2}, parts); };
  CHECK(verdict_on(call("linalg_eigvals", {{"self", turn}}), {pair({0, -1, 0, 1})}) == "right");
  CHECK(verdict_on(call("linalg_eigvals", {{"self", turn}}), {pair({0, 1, 0, 1})}) ==
        "these are not the eigenvalues");
  CHECK(verdict_on(call("linalg_eig", {{"self", turn}}),
                   {pair({0, 1, 0, -1}), tensor(DType::Complex64, {2, 2})}) ==
        "an eigenvector's norm is not one");
}

TEST_CASE("the powers and the exponential of a shear are shears") {
  const auto shear = [](double amount) { return two_by_two(1, amount, 0, 1); };
  CHECK(verdict_on(call("matrix_power", {{"self", shear(1)}, {"n", integer(-3)}}), {shear(-3)}) ==
        "right");
  CHECK(verdict_on(call("matrix_power", {{"self", shear(1)}, {"n", integer(3)}}), {shear(3.01)}) ==
        "the result's values");
  CHECK(verdict_on(call("matrix_exp", {{"self", two_by_two(0, 2, 0, 0)}}), {shear(2)}) == "right");
}

TEST_CASE("householder_product multiplies out the reflections") {
  const Answer answer =
      call("orgqr", {{"self", floats({2, 1}, {9, 1})}, {"input2", floats({1}, {1})}});
  CHECK(verdict_on(answer, {floats({2, 1}, {0, -1})}) == "right");
  CHECK(verdict_on(answer, {floats({2, 1}, {0, 1})}) ==
        "the result is not the product of the reflections");
}

}  // namespace atenfuzz::reference::testing
