// Least squares, condition numbers, reflections, LDL, and the operators that others define.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

std::string_view judgement(const Answer& answer, const std::vector<Tensor>& actual) {
  const auto violation = outputs(answer).check(actual);
  return violation ? violation->rule : "right";
}

Tensor pivots_of(const Values& rows) { return tensor(DType::Int32, {std::ssize(rows)}, rows); }

Answer lstsq(const Tensor& a, const Tensor& b, const std::string& driver) {
  return call("linalg_lstsq", {{"self", a}, {"b", b}, {"rcond", 0.01}, {"driver", driver}});
}

}  // namespace

TEST_CASE("lstsq gives the residuals, rank and singular values that its driver computes") {
  const Tensor a = floats({2, 1}, {1, 1});
  const Tensor b = floats({2}, {1, 3});
  CHECK(text(lstsq(a, b, "gelsd")) == "float32[1] 2; float32[1] 2; int64[] 1; float32[1] 1.41421");
  CHECK(text(lstsq(a, b, "gels")) == "float32[1] 2; float32[1] 2; int64[0]; float32[0]");
  CHECK(!allows(outputs(lstsq(a, b, "gelsy")).tensors[0].elements[0], {2.01, 0}));
  CHECK(rule(lstsq(a, b, "qr")) == "driver is unknown");
}

TEST_CASE("lstsq takes the solution of least norm, unless its driver assumes full rank") {
  const Tensor a = floats({2, 2}, {1, 1, 1, 1});
  const Tensor b = floats({2}, {2, 2});
  CHECK(text(lstsq(a, b, "gelsy")) == "float32[2] 1 1; float32[0]; int64[] 1; float32[0]");
  CHECK(outputs(lstsq(a, b, "gels")).tensors[0].elements[0].exemption == Exemption::IllConditioned);
}

TEST_CASE("linalg_norm is of a vector or a matrix, as ord and dim say") {
  const Tensor a = floats({2, 2}, {1, -2, 3, 4});
  CHECK(text(call("linalg_norm", {{"self", a}})) == "float32[] 5.47723");
  CHECK(text(call("linalg_norm", {{"self", a}, {"ord", 1.0}})) == "float32[] 6");
  CHECK(text(call("linalg_norm", {{"self", a}, {"ord", 1.0}, {"dim", integers({1})}})) ==
        "float32[2] 3 7");
  CHECK(text(call("nuclear_norm", {{"self", floats({2, 2}, {2, 0, 0, -3})}})) == "float32[] 5");
  CHECK(rule(call("linalg_norm", {{"self", floats({1, 1, 1})}, {"ord", 1.0}})) ==
        "the norm is of neither vectors nor matrices");
}

TEST_CASE("each matrix of a batch has its own condition number") {
  const Tensor a = floats({2, 2, 2}, {4, 0, 0, 2, 1, 0, 0, 0});
  CHECK(text(call("linalg_cond", {{"self", a}})) == "float32[2] 2 ill-conditioned");
  CHECK(text(call("linalg_cond", {{"self", a}, {"p", -2.0}})) == "float32[2] 0.5 0");
  CHECK(text(call("linalg_cond", {{"self", a}, {"p", "fro"}})) == "float32[2] 2.5 inf");
  CHECK(rule(call("linalg_cond", {{"self", floats({1, 2})}, {"p", 1.0}})) ==
        "a matrix is not square");
}

TEST_CASE("tensorinv and tensorsolve are judged as the matrix that they reshape to") {
  const Tensor a = floats({2, 1, 2}, {2, 1, 0, 4});
  const Answer inverse = call("linalg_tensorinv", {{"self", a}, {"ind", integer(2)}});
  CHECK(outputs(inverse).tensors[0].shape == Shape{2, 2, 1});
  CHECK(judgement(inverse, {floats({2, 2, 1}, {0.5, -0.125, 0, 0.25})}) == "right");
  CHECK(judgement(inverse, {floats({2, 2, 1}, {0.5, 0, -0.125, 0.25})}) ==
        "the result is not the inverse");
  const Answer solved = call("linalg_tensorsolve", {{"self", a}, {"other", floats({2}, {4, 8})}});
  CHECK(judgement(solved, {floats({1, 2}, {1, 2})}) == "right");
  CHECK(judgement(solved, {floats({1, 2}, {2, 1})}) == "the result does not solve the system");
}

TEST_CASE("triangular_solve transposes the triangle that it reads") {
  const Tensor a = floats({2, 2}, {1, 2, 9, 1});
  const Answer solved =
      call("triangular_solve",
           {{"self", floats({2, 1}, {1, 5})}, {"A", a}, {"upper", true}, {"transpose", true}});
  CHECK(text(solved) == "float32[2,1] * *; float32[2,2] 1 2 9 1");
  CHECK(judgement(solved, {floats({2, 1}, {1, 3}), a}) == "right");
  CHECK(judgement(solved, {floats({2, 1}, {-9, 5}), a}) == "the result does not solve the system");
}

TEST_CASE("the check of a kernel skips the factors that it keeps for the backward pass") {
  const Answer solved = call("_linalg_solve_ex",
                             {{"A", floats({1, 1}, {2})}, {"B", floats({1}, {6})}, {"left", true}});
  const Tensor info = tensor(DType::Int32, {});
  CHECK(judgement(solved, {floats({1}, {3}), floats({0}), floats({0}), info}) == "right");
  CHECK(judgement(solved, {floats({1}, {2}), floats({0}), floats({0}), info}) ==
        "the result does not solve the system");
}

TEST_CASE("the reflections of geqrf take R back to A, and ormqr applies them") {
  const Tensor packed = floats({2, 1}, {-5, 0.5});
  const Tensor tau = floats({1}, {1.6});
  const Answer factors = call("geqrf", {{"self", floats({2, 1}, {3, 4})}});
  CHECK(judgement(factors, {packed, tau}) == "right");
  CHECK(judgement(factors, {packed, floats({1}, {1})}) == "Q is not orthonormal");
  CHECK(judgement(factors, {floats({2, 1}, {5, 0.5}), tau}) == "Q times R is not A");
  CHECK(text(call("ormqr", {{"self", packed},
                            {"input2", tau},
                            {"input3", floats({2, 1}, {-5, 0})},
                            {"left", true}})) == "float32[2,1] 3 4");
}

TEST_CASE("LDL factors may swap rows, or have a block of two") {
  const Tensor a = floats({2, 2}, {0, 2, 2, 4});
  const Tensor swapped = floats({2, 2}, {4, 0, 0.5, -1});
  const Answer factors = call("linalg_ldl_factor", {{"self", a}});
  CHECK(judgement(factors, {swapped, pivots_of({2, 2})}) == "right");
  CHECK(judgement(factors, {a, pivots_of({-2, -2})}) == "right");
  CHECK(judgement(factors, {swapped, pivots_of({1, 2})}) == "the factors do not multiply to A");
  CHECK(judgement(factors, {swapped, pivots_of({1, -2})}) == "a pivot names no row");
  const Answer solved =
      call("linalg_ldl_solve",
           {{"LD", swapped}, {"pivots", pivots_of({2, 2})}, {"B", floats({2, 1}, {4, 10})}});
  CHECK(judgement(solved, {floats({2, 1}, {1, 2})}) == "right");
  CHECK(judgement(solved, {floats({2, 1}, {2, 1})}) == "the result does not solve the system");
}

TEST_CASE("an LDL block of two is solved only if a factorisation could have chosen it") {
  const auto solve = [](double between) {
    return call("linalg_ldl_solve", {{"LD", floats({2, 2}, {1, 0, between, 1})},
                                     {"pivots", pivots_of({-2, -2})},
                                     {"B", floats({2, 1}, {5, 4})}});
  };
  CHECK(std::get<Unspecified>(solve(0)).exemption == Exemption::PivotValues);
  CHECK(std::get<Unspecified>(solve(1.001)).exemption == Exemption::PivotValues);
  CHECK(judgement(solve(2), {floats({2, 1}, {1, 2})}) == "right");
  CHECK(judgement(solve(2), {floats({2, 1}, {2, 1})}) == "the result does not solve the system");
}

TEST_CASE("lu_unpack makes the swaps in order, and moves any element") {
  CHECK(text(call("lu_unpack", {{"LU_data", floats({3, 2}, {1, 2, 3, kNan, 5, 6})},
                                {"LU_pivots", pivots_of({2, 3})},
                                {"unpack_data", true},
                                {"unpack_pivots", true}})) ==
        "float32[3,3] 0 0 1 1 0 0 0 1 0; float32[3,2] 1 0 3 1 5 6; float32[2,2] 1 2 0 nan");
}

TEST_CASE("a square root and the H of a polar decomposition are the positive ones") {
  const Answer root = call("linalg_matrix_sqrth", {{"self", floats({2, 2}, {5, 99, 4, 5})}});
  CHECK(judgement(root, {floats({2, 2}, {2, 1, 1, 2})}) == "right");
  CHECK(judgement(root, {floats({2, 2}, {1, 2, 2, 1})}) == "a result has a negative eigenvalue");
  const Answer polar = call("linalg_polar", {{"A", floats({2, 1}, {3, 4})}});
  CHECK(judgement(polar, {floats({2, 1}, {0.6, 0.8}), floats({1, 1}, {5})}) == "right");
  CHECK(judgement(polar, {floats({2, 1}, {-0.6, -0.8}), floats({1, 1}, {-5})}) ==
        "a result has a negative eigenvalue");
}

}  // namespace atenfuzz::reference::testing
