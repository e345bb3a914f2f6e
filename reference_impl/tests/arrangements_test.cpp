// The operators whose sizes alone decide where each element goes, and the queries of dtypes.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("combinations are in the order of itertools") {
  const auto pairs = [](const Tensor& self, bool repeats) {
    return text(
        call("combinations", {{"self", self}, {"r", integer(2)}, {"with_replacement", repeats}}));
  };
  CHECK(pairs(longs({3}, {7, 5, 6}), false) == "int64[3,2] 7 5 7 6 5 6");
  CHECK(pairs(longs({2}, {7, 5}), true) == "int64[3,2] 7 7 7 5 5 5");
  CHECK(pairs(longs({1}), false) == "int64[0,2]");
}

TEST_CASE("as_strided_scatter writes to places in storage, not in row-major order") {
  Tensor self = floats({2, 2});
  self.strides = {1, 2};
  CHECK(text(call("as_strided_scatter", {{"self", self},
                                         {"src", floats({2}, {5, 6})},
                                         {"size", integers({2})},
                                         {"stride", integers({1})}})) == "float32[2,2] 5 0 6 0");
}

TEST_CASE("_chunk_cat pads each tensor to whole chunks") {
  CHECK(
      text(call("_chunk_cat", {{"tensors", list({floats({3}, {1, 2, 3}), floats({1, 2}, {4, 5})})},
                               {"dim", integer(0)},
                               {"num_chunks", integer(2)}})) == "float32[2,4] 1 2 4 5 3 0 0 0");
}

TEST_CASE("dense tensors are flattened and restored in order") {
  const Value tensors = list({floats({2, 1}, {1, 2}), floats({}, {3})});
  CHECK(text(call("flatten_dense_tensors", {{"tensors", tensors}})) == "float32[3] 1 2 3");
  CHECK(text(call("unflatten_dense_tensors",
                  {{"flat", floats({3}, {4, 5, 6})}, {"tensors", tensors}})) ==
        "float32[2,1] 4 5; float32[] 6");
}

TEST_CASE("a promoted dtype is returned as its number") {
  CHECK(text(call("promote_types", {{"type1", DType::Int8}, {"type2", DType::UInt8}})) ==
        "int64[] 2");
  CHECK(text(call("result_type", {{"tensor", longs({1})}, {"other", 0.5}})) == "int64[] 6");
  CHECK(text(call("can_cast", {{"from_", DType::Float16}, {"to", DType::Int64}})) == "bool[] 0");
}

TEST_CASE("only a tensor of one element has a truth value") {
  CHECK(text(call("is_nonzero", {{"self", floats({1, 1}, {kNan})}})) == "bool[] 1");
  CHECK(rule(call("is_nonzero", {{"self", floats({0})}})) == "self does not have one element");
}

}  // namespace atenfuzz::reference::testing
