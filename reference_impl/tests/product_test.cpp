// The values and rejections of matrix products.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

Answer matmul(const Tensor& self, const Tensor& other) {
  return call("matmul", {{"self", self}, {"other", other}});
}

}  // namespace

TEST_CASE("matmul drops the dimension that a vector lacks, and broadcasts batches") {
  const Tensor matrix = longs({2, 2}, {1, 2, 3, 4});
  const Tensor vector = longs({2}, {1, 10});
  CHECK(text(matmul(vector, vector)) == "int64[] 101");
  CHECK(text(matmul(matrix, vector)) == "int64[2] 21 43");
  CHECK(text(matmul(vector, matrix)) == "int64[2] 31 42");
  CHECK(text(matmul(matrix, matrix)) == "int64[2,2] 7 10 15 22");
  CHECK(text(matmul(longs({2, 1, 1, 1}, {1, 2}), longs({2, 1, 1}, {3, 5}))) ==
        "int64[2,2,1,1] 3 5 6 10");
}

TEST_CASE("a product over an empty inner dimension is zeros, in every release") {
  const Answer answer =
      call("matmul", {{"self", floats({3, 2, 0})}, {"other", floats({0, 2})}}, {1, 9, 0});
  CHECK(only(answer).shape == Shape{3, 2, 2});
  CHECK(values(only(answer)) == Values(12, 0));
  CHECK_FALSE(outputs(answer).may_reject);
  CHECK(text(matmul(floats({0, 0}), floats({5, 0, 0}))) == "float32[5,0,0]");
}

TEST_CASE("factors that do not fit are rejected, even if empty") {
  CHECK(rule(matmul(floats({}), floats({1}))) == "a factor is zero-dim");
  CHECK(rule(matmul(floats({0, 1}), floats({2, 0}))) == "the inner dimensions differ");
  CHECK(rule(matmul(floats({2, 1, 1}), floats({0, 1, 1}))) ==
        "the batch dimensions do not broadcast");
  CHECK(rule(call("mm", {{"self", floats({1})}, {"mat2", floats({1, 1})}})) ==
        "a factor has the wrong rank");
  CHECK(rule(call("bmm", {{"self", floats({1, 1, 1})}, {"mat2", floats({2, 1, 1})}})) ==
        "the batch sizes differ");
}

TEST_CASE("addmm scales both terms, and ignores self if beta is zero") {
  const auto addmm = [](const Tensor& self, double beta) {
    return call("addmm", {{"self", self},
                          {"mat1", floats({1, 1}, {2})},
                          {"mat2", floats({1, 2}, {3, 4})},
                          {"beta", beta},
                          {"alpha", 10.0}});
  };
  CHECK(text(addmm(floats({}, {1}), 2)) == "float32[1,2] 62 82");
  CHECK(text(addmm(floats({}, {kNan}), 0)) == "float32[1,2] 60 80");
  CHECK(rule(addmm(floats({2, 2}), 1)) == "self does not broadcast to the product");
}

TEST_CASE("outer multiplies each pair, with type promotion") {
  CHECK(text(call("outer", {{"self", longs({2}, {1, 2})}, {"vec2", floats({2}, {3, 4})}})) ==
        "float32[2,2] 3 4 6 8");
}

}  // namespace atenfuzz::reference::testing
