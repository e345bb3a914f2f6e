// The operators that make, copy and describe tensors.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("a new tensor takes its dtype from the argument, from out, from self or from its value") {
  const Named size = {"size", integers({2})};
  CHECK(text(call("zeros", {size})) == "float32[2] 0 0");
  CHECK(text(call("ones", {size, {"dtype", DType::Bool}})) == "bool[2] 1 1");
  CHECK(text(call("ones", {size, {"out", longs({0})}})) == "int64[2] 1 1");
  CHECK(text(call("new_full", {{"self", longs({})}, size, {"fill_value", 2.5}})) == "int64[2] 2 2");
  CHECK(text(call("full", {size, {"fill_value", integer(7)}})) == "int64[2] 7 7");
  CHECK(text(call("empty_like", {{"self", longs({})}})) == "int64[] unwritten-contents");
  CHECK(rule(call("zeros", {{"size", integers({0, -1})}})) == "a size is negative");
}

TEST_CASE("only a strided tensor in ordinary memory has a reference") {
  const auto is_declined = [](const Named& option) {
    return std::holds_alternative<Declined>(call("zeros", {{"size", integers({1})}, option}));
  };
  CHECK_FALSE(is_declined({"layout", std::string("strided")}));
  CHECK_FALSE(is_declined({"device", std::string("cpu")}));
  CHECK(is_declined({"layout", std::string("sparse_coo")}));
  CHECK(is_declined({"device", std::string("meta")}));
  CHECK(is_declined({"pin_memory", true}));
}

TEST_CASE("arange stops before its end, and range at it") {
  const std::vector<Named> down = {
      {"start", integer(5)}, {"end", integer(1)}, {"step", integer(-2)}};
  CHECK(text(call("arange", down)) == "int64[2] 5 3");
  CHECK(text(call("range", down)) == "float32[3] 5 3 1");
  CHECK(text(call("arange", {{"end", 1.5}})) == "float32[2] 0 1");
  CHECK(text(call("arange", {{"end", integer(0)}})) == "int64[0]");
  CHECK(rule(call("arange", {{"end", -1.0}})) == "the step leads away from the end");
  CHECK(rule(call("arange", {{"end", 1.0}, {"step", 0.0}})) == "the step is zero or not a number");
}

TEST_CASE("linspace and logspace include both ends") {
  const Named start = {"start", 1.0};
  const Named end = {"end", 3.0};
  CHECK(text(call("linspace", {start, end, {"steps", integer(5)}})) == "float32[5] 1 1.5 2 2.5 3");
  CHECK(text(call("linspace", {start, end, {"steps", integer(1)}})) == "float32[1] 1");
  CHECK(text(call("logspace", {start, end, {"steps", integer(3)}, {"base", 2.0}})) ==
        "float32[3] 2 4 8");
  CHECK(rule(call("linspace", {start, end, {"steps", integer(-1)}})) ==
        "the number of steps is negative");
}

TEST_CASE("the identity and the triangles may be of a matrix that is not square") {
  CHECK(text(call("eye", {{"n", integer(2)}, {"m", integer(3)}})) == "float32[2,3] 1 0 0 0 1 0");
  const std::vector<Named> matrix = {
      {"row", integer(2)}, {"col", integer(3)}, {"offset", integer(1)}};
  CHECK(text(call("tril_indices", matrix)) == "int64[2,5] 0 0 1 1 1 0 1 0 1 2");
  CHECK(text(call("triu_indices", matrix)) == "int64[2,3] 0 0 1 1 2 2");
}

TEST_CASE("a periodic window is the symmetric one that is longer by one, less its last point") {
  for (const std::string name : {"hann", "hamming", "blackman", "bartlett", "kaiser"}) {
    const auto window = [&](std::int64_t length, bool periodic) {
      return values(
          only(call(name + "_window", {{"window_length", length}, {"periodic", periodic}})));
    };
    Values longer = window(5, false);
    CHECK(std::fabs(longer[2] - 1) < 1e-12);
    longer.pop_back();
    CHECK(window(4, true) == longer);
    CHECK(window(1, true) == Values{1});
  }
  CHECK(text(call("hamming_window", {{"window_length", integer(4)}})) ==
        "float32[4] 0.08 0.54 1 0.54");
}

TEST_CASE("a copy casts, and broadcasts its source") {
  const Tensor source = floats({2}, {-1.5, kNan});
  CHECK(text(call("to", {{"self", source}, {"dtype", DType::Int8}})) ==
        "int8[2] -1 float-to-integer");
  CHECK(text(call("copy_", {{"self", tensor(DType::Bool, {2, 2})}, {"src", source}})) ==
        "bool[2,2] 1 1 1 1");
  CHECK(rule(call("copy_", {{"self", floats({1})}, {"src", source}})) ==
        "src does not broadcast to self");
  CHECK(rule(call("clone", {{"self", source}, {"memory_format", std::string("channels_last")}})) ==
        "the memory format is for another rank");
}

TEST_CASE("resize_ keeps the elements that it had") {
  CHECK(text(call("resize_", {{"self", longs({2}, {4, 5})}, {"size", integers({3, 1})}})) ==
        "int64[3,1] 4 5 unwritten-contents");
}

TEST_CASE("a tensor's item and layout are Python numbers") {
  Tensor self = floats({1, 2, 3, 1});
  self.strides = {6, 1, 2, 2};
  self.storage_offset = 7;
  CHECK(text(call("sym_size", {{"self", self}, {"dim", integer(-2)}})) == "int64[] 3");
  CHECK(text(call("sym_stride", {{"self", self}, {"dim", integer(1)}})) == "int64[] 1");
  CHECK(text(call("sym_storage_offset", {{"self", self}})) == "int64[] 7");
  CHECK(text(call("is_contiguous", {{"self", self}})) == "bool[] 0");
  CHECK(text(call("is_contiguous",
                  {{"self", self}, {"memory_format", std::string("channels_last")}})) ==
        "bool[] 1");
  CHECK(text(call("item", {{"self", floats({1}, {0.5})}})) == "float64[] 0.5");
  CHECK(rule(call("item", {{"self", self}})) == "self does not have one element");
}

}  // namespace atenfuzz::reference::testing
