// The values and rejections of views, splits and joins.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("view needs strides that suit the shape, and reshape does not") {
  Tensor transposed = longs({4, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  transposed.strides = {1, 4};
  CHECK(text(call("view", {{"self", transposed}, {"size", integers({2, 2, 1, 2})}})) ==
        "int64[2,2,1,2] 1 5 2 6 3 7 4 8");
  CHECK(rule(call("view", {{"self", transposed}, {"size", integers({2, 4})}})) ==
        "the shape does not suit the strides of self");
  CHECK(text(call("ravel", {{"self", transposed}})) == "int64[8] 1 5 2 6 3 7 4 8");
  CHECK(text(call("unflatten",
                  {{"self", longs({0, 6})}, {"dim", integer(1)}, {"sizes", integers({-1, 2})}})) ==
        "int64[0,3,2]");
}

TEST_CASE("as_strided is known only where it stays among the elements of self") {
  const Tensor x = longs({3}, {1, 2, 3});
  CHECK(text(call("as_strided",
                  {{"self", x}, {"size", integers({2, 2})}, {"stride", integers({1, 1})}})) ==
        "int64[2,2] 1 2 2 3");
  CHECK(text(call("as_strided", {{"self", x},
                                 {"size", integers({2})},
                                 {"stride", integers({1})},
                                 {"storage_offset", integer(1)}})) == "int64[2] 2 3");
  CHECK(
      outputs(call("as_strided", {{"self", x}, {"size", integers({2})}, {"stride", integers({3})}}))
          .may_reject == Exemption::SurroundingStorage);
  CHECK(rule(call("as_strided",
                  {{"self", x}, {"size", integers({2})}, {"stride", integers({-1})}})) ==
        "a stride is negative");
}

TEST_CASE("a complex number is viewed as a pair of real ones") {
  CHECK(text(call("view_as_real", {{"self", tensor(DType::Complex64, {1}, {1, 2})}})) ==
        "float32[1,2] 1 2");
  CHECK(text(call("view_as_complex", {{"self", floats({2}, {1, 2})}})) == "complex64[] 1:2");
  CHECK(rule(call("view_as_complex", {{"self", floats({3})}})) ==
        "the last dimension is not a pair");
  CHECK(text(call("mH", {{"self", tensor(DType::Complex64, {1, 2}, {1, 2, 3, 4})}})) ==
        "complex64[2,1] 1:-2 3:-4");
}

TEST_CASE("a view as another dtype keeps the bytes") {
  const Tensor x = tensor(DType::Int16, {2}, {1, 1});
  CHECK(text(call("view", {{"self", x}, {"dtype", DType::Int32}})) == "int32[1] 65537");
  CHECK(rule(call("view", {{"self", x}, {"dtype", DType::Int64}})) ==
        "the last dimension leaves bytes over");
}

TEST_CASE("fill_diagonal_ skips a row where it wraps") {
  CHECK(text(call("fill_diagonal_",
                  {{"self", longs({4, 2})}, {"fill_value", integer(7)}, {"wrap", true}})) ==
        "int64[4,2] 7 0 0 7 0 0 7 0");
}

TEST_CASE("slice clamps its bounds, where narrow and select check theirs") {
  const Tensor x = longs({4}, {1, 2, 3, 4});
  CHECK(text(call("slice", {{"self", x},
                            {"dim", integer(0)},
                            {"start", integer(-3)},
                            {"end", integer(INT64_MAX)},
                            {"step", integer(2)}})) == "int64[2] 2 4");
  CHECK(text(call("slice", {{"self", x},
                            {"dim", integer(0)},
                            {"start", integer(3)},
                            {"end", integer(1)},
                            {"step", integer(1)}})) == "int64[0]");
  CHECK(text(call(
            "narrow",
            {{"self", x}, {"dim", integer(0)}, {"start", integer(-2)}, {"length", integer(2)}})) ==
        "int64[2] 3 4");
  CHECK(rule(call("narrow", {{"self", x},
                             {"dim", integer(0)},
                             {"start", integer(1)},
                             {"length", integer(INT64_MAX)}})) == "length is out of range");
  CHECK(text(call("select", {{"self", x}, {"dim", integer(0)}, {"index", integer(-1)}})) ==
        "int64[] 4");
  CHECK(rule(call("select", {{"self", x}, {"dim", integer(0)}, {"index", integer(4)}})) ==
        "index is out of range");
  CHECK(text(call("unfold", {{"self", x},
                             {"dimension", integer(0)},
                             {"size", integer(3)},
                             {"step", integer(1)}})) == "int64[2,3] 1 2 3 2 3 4");
}

TEST_CASE("a scatter replaces what its view would show") {
  const Tensor x = longs({2, 2}, {1, 2, 3, 4});
  const Tensor src = longs({2}, {8, 9});
  CHECK(text(call("select_scatter",
                  {{"self", x}, {"src", src}, {"dim", integer(1)}, {"index", integer(0)}})) ==
        "int64[2,2] 8 2 9 4");
  CHECK(
      text(call("slice_scatter",
                {{"self", longs({4})}, {"src", src}, {"dim", integer(0)}, {"step", integer(3)}})) ==
      "int64[4] 8 0 0 9");
  CHECK(text(call("diagonal_scatter", {{"self", x},
                                       {"src", src},
                                       {"offset", integer(0)},
                                       {"dim1", integer(0)},
                                       {"dim2", integer(1)}})) == "int64[2,2] 8 2 3 9");
  CHECK(rule(call("slice_scatter",
                  {{"self", x}, {"src", src}, {"dim", integer(0)}, {"step", integer(1)}})) ==
        "src does not have the shape of the slice");
}

TEST_CASE("a positive offset is above the diagonal") {
  const Tensor x = longs({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(text(call("diag", {{"self", x}, {"diagonal", integer(1)}})) == "int64[2] 2 6");
  CHECK(text(call("diag", {{"self", x}, {"diagonal", integer(INT64_MIN)}})) == "int64[0]");
  CHECK(text(call("diag_embed", {{"self", longs({1}, {7})},
                                 {"offset", integer(1)},
                                 {"dim1", integer(1)},
                                 {"dim2", integer(0)}})) == "int64[2,2] 0 0 7 0");
  CHECK(text(call("tril", {{"self", x}, {"diagonal", integer(1)}})) == "int64[2,3] 1 2 0 4 5 6");
  CHECK(text(call("triu", {{"self", x}, {"diagonal", integer(1)}})) == "int64[2,3] 0 2 3 0 0 6");
  CHECK(rule(call(
            "diagonal",
            {{"self", x}, {"offset", integer(0)}, {"dim1", integer(1)}, {"dim2", integer(-1)}})) ==
        "dim1 and dim2 are the same dimension");
}

TEST_CASE("movedim and rot90 reorder dimensions") {
  CHECK(text(call("movedim", {{"self", longs({0, 2, 3})},
                              {"source", integers({0, 2})},
                              {"destination", integers({1, 0})}})) == "int64[3,0,2]");
  const Tensor x = longs({2, 2}, {1, 2, 3, 4});
  CHECK(text(call("rot90", {{"self", x}, {"k", integer(1)}, {"dims", integers({0, 1})}})) ==
        "int64[2,2] 2 4 1 3");
  CHECK(text(call("rot90", {{"self", x}, {"k", integer(-1)}, {"dims", integers({0, 1})}})) ==
        "int64[2,2] 3 1 4 2");
}

TEST_CASE("each kind of split shares out a remainder in its own way") {
  const Tensor x = longs({4}, {1, 2, 3, 4});
  CHECK(text(call("split", {{"self", x}, {"split_size", integer(3)}, {"dim", integer(0)}})) ==
        "int64[3] 1 2 3; int64[1] 4");
  CHECK(text(call("chunk", {{"self", x}, {"chunks", integer(3)}, {"dim", integer(0)}})) ==
        "int64[2] 1 2; int64[2] 3 4");
  CHECK(text(call("tensor_split", {{"self", x}, {"sections", integer(3)}, {"dim", integer(0)}})) ==
        "int64[2] 1 2; int64[1] 3; int64[1] 4");
  CHECK(text(call("hsplit", {{"self", x}, {"indices", integers({3, -2})}})) ==
        "int64[3] 1 2 3; int64[0]; int64[2] 3 4");
  CHECK(rule(call("hsplit", {{"self", x}, {"sections", integer(3)}})) ==
        "the sections cannot be equal");
  CHECK(text(call("unbind", {{"self", longs({2, 0})}, {"dim", integer(0)}})) ==
        "int64[0]; int64[0]");
  CHECK(rule(call("split_with_sizes",
                  {{"self", x}, {"split_sizes", integers({1, 2})}, {"dim", integer(0)}})) ==
        "the sizes do not add up to that of the dimension");
}

TEST_CASE("the joins first give their tensors enough dimensions") {
  const Value both = list({longs({2}, {1, 2}), longs({2}, {3, 4})});
  CHECK(text(call("hstack", {{"tensors", both}})) == "int64[4] 1 2 3 4");
  CHECK(text(call("vstack", {{"tensors", both}})) == "int64[2,2] 1 2 3 4");
  CHECK(text(call("dstack", {{"tensors", both}})) == "int64[1,2,2] 1 3 2 4");
  CHECK(text(call("column_stack", {{"tensors", both}})) == "int64[2,2] 1 3 2 4");
  CHECK(text(call("block_diag", {{"tensors", both}})) == "int64[2,4] 1 2 0 0 0 0 3 4");
  CHECK(text(call("cartesian_prod", {{"tensors", both}})) == "int64[4,2] 1 3 1 4 2 3 2 4");
  CHECK(text(call("meshgrid", {{"tensors", both}, {"indexing", std::string("xy")}})) ==
        "int64[2,2] 1 2 1 2; int64[2,2] 3 3 4 4");
}

}  // namespace atenfuzz::reference::testing
