// Reading and writing by subscripts, index vectors and masks, and embeddings.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("adjacent subscripts keep their place, and separated ones come first") {
  const auto index = [](const Shape& shape, std::initializer_list<Value> indices) {
    return call("index", {{"self", longs(shape, {0, 1, 2, 3, 4, 5})}, {"indices", list(indices)}});
  };
  const Tensor last = longs({1}, {-1});
  CHECK(text(index({2, 3}, {None(), longs({2}, {2, 0})})) == "int64[2,2] 2 0 5 3");
  CHECK(text(index({2, 3}, {longs({2, 1}, {0, 1}), last})) == "int64[2,1] 2 5");
  CHECK(text(index({2, 1, 3, 1}, {None(), last, last})) == "int64[2,1,1] 2 5");
  CHECK(text(index({2, 1, 3, 1}, {None(), last, None(), last})) == "int64[1,2,3] 0 1 2 3 4 5");
  CHECK(text(index({2, 3}, {tensor(DType::Bool, {2, 3}, {0, 1, 0, 1})})) == "int64[2] 1 3");
  CHECK(rule(index({6}, {longs({}, {6})})) == "an index is out of range");
  CHECK(rule(index({6}, {last, last})) == "there are more indices than dimensions");
  CHECK(rule(index({2, 3}, {longs({2}), longs({3})})) == "the indices do not broadcast");
}

TEST_CASE("index_put and put replace or accumulate") {
  const Named x{"self", longs({3}, {1, 2, 3})};
  const Tensor index = longs({3}, {0, -1, 2});
  const Tensor values = longs({3}, {10, 20, 30});
  const Named indices{"indices", list({index})};
  CHECK(text(call("index_put", {x, indices, {"values", values}})) == "int64[3] 10 2 *");
  CHECK(text(call("index_put", {x, indices, {"values", longs({}, {7})}})) == "int64[3] 7 2 7");
  CHECK(text(call("put", {x, {"index", index}, {"source", values}, {"accumulate", true}})) ==
        "int64[3] 11 2 53");
  CHECK(rule(call("index_put", {x, indices, {"values", longs({2})}})) ==
        "values does not broadcast to what is indexed");
}

TEST_CASE("take reads a flat tensor, and take_along_dim broadcasts the other dimensions") {
  const Named x{"self", longs({2, 2}, {1, 2, 3, 4})};
  const Named dim{"dim", integer(1)};
  CHECK(text(call("take", {x, {"index", longs({1, 2}, {2, -1})}})) == "int64[1,2] 3 4");
  CHECK(text(call("take_along_dim", {x, {"indices", longs({1, 1}, {1})}, dim})) ==
        "int64[2,1] 2 4");
  CHECK(rule(call("take_along_dim", {x, {"indices", longs({1, 1}, {2})}, dim})) ==
        "an index is out of range");
}

TEST_CASE("a vector of indices names whole slices to write") {
  const Named x{"self", longs({2, 2}, {1, 2, 3, 4})};
  const Named dim{"dim", integer(1)};
  const Named index{"index", longs({1}, {1})};
  const Named source{"source", longs({2, 1}, {10, 20})};
  CHECK(text(call("index_fill", {x, dim, index, {"value", 9.0}})) == "int64[2,2] 1 9 3 9");
  CHECK(text(call("index_copy", {x, dim, index, source})) == "int64[2,2] 1 10 3 20");
  CHECK(text(call("index_add", {x, dim, index, source, {"alpha", integer(-1)}})) ==
        "int64[2,2] 1 -8 3 -16");
  CHECK(rule(call("index_add", {x, dim, index, {"source", longs({1, 1})}})) ==
        "source does not have a slice of self for each index");
}

TEST_CASE("a reduction leaves self out if asked, but only where something is written") {
  const auto reduce = [](const std::string& how, bool include_self) {
    return text(call("scatter_reduce", {{"self", longs({2}, {5, 9})},
                                        {"dim", integer(0)},
                                        {"index", longs({2})},
                                        {"src", longs({2}, {-3, 2})},
                                        {"reduce", how},
                                        {"include_self", include_self}}));
  };
  CHECK(reduce("prod", true) == "int64[2] -30 9");
  CHECK(reduce("amax", true) == "int64[2] 5 9");
  CHECK(reduce("amax", false) == "int64[2] 2 9");
  CHECK(reduce("amin", false) == "int64[2] -3 9");
  CHECK(reduce("mean", true) == "int64[2] 1 9");
  CHECK(reduce("mean", false) == "int64[2] -1 9");
}

TEST_CASE("a mask broadcasts with self, and selects in row-major order") {
  const Named x{"self", longs({2}, {1, 2})};
  const Named mask{"mask", tensor(DType::Bool, {2, 1}, {0, 1})};
  CHECK(text(call("masked_select", {x, mask})) == "int64[2] 1 2");
  CHECK(text(call("masked_fill", {x, mask, {"value", 7.0}})) == "int64[2,2] 1 2 7 7");
  CHECK(text(call("masked_scatter", {x, mask, {"source", longs({3}, {7, 8, 9})}})) ==
        "int64[2,2] 1 2 7 8");
  CHECK(rule(call("masked_scatter", {x, mask, {"source", longs({1})}})) ==
        "source has fewer elements than the mask selects");
  CHECK(rule(call("masked_fill_", {x, mask, {"value", 7.0}})) ==
        "an in-place call would change the shape of self");
}

TEST_CASE("the indices of what is not zero come as columns, or padded to a size") {
  const Tensor x = longs({2, 2}, {0, 1, 1, 0});
  CHECK(text(call("where", {{"condition", x}})) == "int64[2] 0 1; int64[2] 1 0");
  CHECK(text(call("nonzero_static",
                  {{"self", x}, {"size", integer(3)}, {"fill_value", integer(-1)}})) ==
        "int64[3,2] 0 1 1 0 -1 -1");
}

TEST_CASE("repeat_interleave repeats each slice in its place") {
  const Named x{"self", longs({2, 1}, {7, 8})};
  const Named repeats{"repeats", longs({2}, {1, 2})};
  CHECK(text(call("repeat_interleave", {repeats})) == "int64[3] 0 1 1");
  CHECK(text(call("repeat_interleave", {x, repeats, {"dim", integer(0)}})) == "int64[3,1] 7 8 8");
  CHECK(text(call("repeat_interleave", {x, {"repeats", integer(2)}})) == "int64[4] 7 7 8 8");
  CHECK(rule(call("repeat_interleave", {x, {"repeats", integer(-1)}})) == "a count is negative");
}

TEST_CASE("one_hot and embedding give a row for each index") {
  const Tensor indices = longs({2}, {1, 0});
  const auto one_hot = [&](std::int64_t classes) {
    return call("one_hot", {{"self", indices}, {"num_classes", classes}});
  };
  CHECK(text(one_hot(-1)) == "int64[2,2] 0 1 1 0");
  CHECK(rule(one_hot(1)) == "an index is out of range");
  CHECK(text(call("embedding", {{"weight", floats({2, 2}, {1, 2, 3, 4})},
                                {"indices", indices},
                                {"padding_idx", integer(0)}})) == "float32[2,2] 3 4 1 2");
}

TEST_CASE("an embedding's gradient leaves out the padding, and may be scaled by frequency") {
  const auto gradient = [](bool is_scaled) {
    return text(call("embedding_dense_backward", {{"grad_output", floats({3, 1}, {1, 2, 4})},
                                                  {"indices", longs({3}, {2, 0, 2})},
                                                  {"num_weights", integer(3)},
                                                  {"padding_idx", integer(0)},
                                                  {"scale_grad_by_freq", is_scaled}}));
  };
  CHECK(gradient(false) == "float32[3,1] 0 0 5");
  CHECK(gradient(true) == "float32[3,1] 0 0 2.5");
}

TEST_CASE("a bag reduces its rows other than the padding, and an empty one is zero") {
  const auto bags = [](std::int64_t mode, const Values& offsets = {0, 3}) {
    return call("embedding_bag", {{"weight", floats({3, 1}, {-1, -3, 100})},
                                  {"indices", longs({3}, {0, 1, 2})},
                                  {"offsets", longs({2}, offsets)},
                                  {"mode", mode},
                                  {"padding_idx", integer(-1)}});
  };
  CHECK(text(outputs(bags(0)).tensors.at(0)) == "float32[2,1] -4 0");
  CHECK(text(outputs(bags(1)).tensors.at(0)) == "float32[2,1] -2 0");
  CHECK(text(outputs(bags(2)).tensors.at(0)) == "float32[2,1] -1 0");
  CHECK(rule(bags(0, {1, 2})) == "the first offset is not zero");
  CHECK(rule(bags(0, {0, 4})) == "an offset is past the end of the indices");
}

}  // namespace atenfuzz::reference::testing
