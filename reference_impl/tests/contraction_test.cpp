// The values and rejections of contractions, other products and distances.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("einsum sums the labels that its output lacks") {
  const Tensor x = longs({2, 2}, {1, 2, 3, 4});
  CHECK(text(call("einsum", {{"equation", std::string("ij,jk")}, {"tensors", list({x, x})}})) ==
        "int64[2,2] 7 10 15 22");
  CHECK(text(call("einsum", {{"equation", std::string("ba")}, {"tensors", list({x})}})) ==
        "int64[2,2] 1 3 2 4");
  CHECK(text(call("einsum", {{"equation", std::string("ii")}, {"tensors", list({x})}})) ==
        "int64[] 5");
  CHECK(text(call("einsum", {{"equation", std::string("...i, i -> ...")},
                             {"tensors", list({x, longs({1}, {10})})}})) == "int64[2] 30 70");
  CHECK(rule(call("einsum", {{"equation", std::string("ij->k")}, {"tensors", list({x})}})) ==
        "an output subscript is in no operand");
  CHECK(rule(call("einsum", {{"equation", std::string("i")}, {"tensors", list({x})}})) ==
        "the subscripts do not fit an operand's rank");
}

TEST_CASE("the contractions with fixed labels pair the right dimensions") {
  const Tensor x = longs({2, 2}, {1, 2, 3, 4});
  const Tensor v = longs({2}, {1, 10});
  const Tensor batch = longs({2, 1, 1}, {2, 3});
  CHECK(text(call("tensordot", {{"self", x},
                                {"other", v},
                                {"dims_self", integers({0})},
                                {"dims_other", integers({0})}})) == "int64[2] 31 42");
  CHECK(text(call("inner", {{"self", x}, {"other", v}})) == "int64[2] 21 43");
  CHECK(text(call("linear", {{"input", v}, {"weight", x}, {"bias", v}})) == "int64[2] 22 53");
  CHECK(text(call("bilinear",
                  {{"input1", v}, {"input2", v}, {"weight", longs({1, 2, 2}, {1, 2, 3, 4})}})) ==
        "int64[1] 451");
  CHECK(text(call("linalg_multi_dot", {{"tensors", list({v, x, v})}})) == "int64[] 451");
  CHECK(
      text(call(
          "addr",
          {{"self", x}, {"vec1", v}, {"vec2", v}, {"beta", integer(2)}, {"alpha", integer(-1)}})) ==
      "int64[2,2] 1 -6 -4 -92");
  CHECK(text(call("addbmm", {{"self", longs({}, {1})},
                             {"batch1", batch},
                             {"batch2", batch},
                             {"beta", integer(1)},
                             {"alpha", integer(10)}})) == "int64[1,1] 131");
  CHECK(rule(call("inner", {{"self", x}, {"other", longs({1})}})) == "the inner dimensions differ");
}

TEST_CASE("vdot and vecdot conjugate their first factor") {
  const Tensor z = tensor(DType::Complex64, {1}, {0, 1});
  const Tensor w = tensor(DType::Complex64, {1}, {2, 3});
  CHECK(text(call("vdot", {{"self", z}, {"other", w}})) == "complex64[] 3:-2");
  CHECK(text(call("linalg_vecdot", {{"x", z}, {"y", w}, {"dim", integer(0)}})) ==
        "complex64[] 3:-2");
}

TEST_CASE("an infinity has a place only in a product that cannot be regrouped") {
  const Tensor x = floats({1}, {kInfinity});
  CHECK(text(call("einsum", {{"equation", std::string("i,i")}, {"tensors", list({x, x})}})) ==
        "float32[] inf");
  CHECK(text(call("einsum", {{"equation", std::string("i,j->")},
                             {"tensors", list({x, floats({2}, {1, -2})})}})) ==
        "float32[] evaluation-order");
}

TEST_CASE("cross, kron and vander follow their definitions") {
  CHECK(text(call("cross", {{"self", longs({3}, {1, 2, 3})}, {"other", longs({3}, {4, 5, 6})}})) ==
        "int64[3] -3 6 -3");
  CHECK(text(call("kron", {{"self", longs({2}, {1, 10})}, {"other", floats({2, 1}, {2, 3})}})) ==
        "float32[2,2] 2 20 3 30");
  CHECK(text(call("vander", {{"x", tensor(DType::Int8, {1}, {3})}, {"N", integer(3)}})) ==
        "int64[1,3] 9 3 1");
  CHECK(text(call("linalg_vander", {{"x", floats({1}, {3})}, {"N", integer(3)}})) ==
        "float32[1,3] 1 3 9");
}

TEST_CASE("a distance is the p-norm of a difference") {
  const Tensor points = floats({3, 2}, {0, 0, 3, 4, 0, 1});
  CHECK(text(call("pdist", {{"self", points}, {"p", 0.0}})) == "float32[3] 2 1 2");
  CHECK(text(call("pdist", {{"self", points}, {"p", 1.0}})) == "float32[3] 7 1 6");
  CHECK(text(call("pdist", {{"self", points}, {"p", kInfinity}})) == "float32[3] 4 1 3");
  CHECK(text(call("cdist", {{"x1", floats({1, 2})}, {"x2", points}, {"p", 2.0}})) ==
        "float32[1,3] 0 5 1");
  CHECK(text(call(
            "pairwise_distance",
            {{"x1", points}, {"x2", floats({2})}, {"p", 1.0}, {"eps", 1.0}, {"keepdim", true}})) ==
        "float32[3,1] 2 9 3");
  CHECK(text(call(
            "cosine_similarity",
            {{"x1", points}, {"x2", floats({2}, {0, 2})}, {"dim", integer(1)}, {"eps", 1e-8}})) ==
        "float32[3] 0 0.8 1");
  CHECK(rule(call("pdist", {{"self", points}, {"p", -1.0}})) == "p is negative");
}

TEST_CASE("cdist may cancel only where it is allowed a matrix product") {
  const Tensor far = floats({1, 1}, {1000});
  CHECK(allows(
      only(call("cdist", {{"x1", far}, {"x2", far}, {"p", 2.0}, {"compute_mode", integer(1)}}))
          .elements[0],
      {0.5, 0}));
  CHECK_FALSE(allows(
      only(call("cdist", {{"x1", far}, {"x2", far}, {"p", 2.0}, {"compute_mode", integer(2)}}))
          .elements[0],
      {1e-6, 0}));
}

}  // namespace atenfuzz::reference::testing
