// The values and rejections of reductions and scans.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

Answer reduce(const std::string& name, const Tensor& self, const Value& dim) {
  return call(name, {{"self", self}, {"dim", dim}});
}

}  // namespace

TEST_CASE("sum reduces the named dimensions, or all if none is named") {
  const Tensor x = tensor(DType::Int8, {2, 3}, {1, 2, 3, 100, 100, 100});
  CHECK(text(reduce("sum", x, integers({-1}))) == "int64[2] 6 300");
  CHECK(text(reduce("sum", x, integers({}))) == "int64[] 306");
  CHECK(text(call("sum", {{"self", x}, {"dim", integers({0})}, {"keepdim", true}})) ==
        "int64[1,3] 101 102 103");
  CHECK(rule(reduce("sum", x, integers({1, -1}))) == "a dim is repeated");
  CHECK(rule(reduce("sum", x, integers({INT64_MIN}))) == "dim is out of range");
}

TEST_CASE("a zero-dim tensor reduces over dim 0 or -1") {
  CHECK(text(reduce("prod", floats({}, {3}), integer(-1))) == "float32[] 3");
  CHECK(text(reduce("cumsum", floats({}, {3}), integer(0))) == "float32[] 3");
  CHECK(rule(reduce("prod", floats({}), integer(1))) == "dim is out of range");
}

TEST_CASE("the input is cast to dtype before it is reduced") {
  CHECK(text(call("sum", {{"self", floats({2}, {1.9, 1.9})}, {"dtype", DType::Int32}})) ==
        "int32[] 2");
  CHECK(text(call("mean", {{"self", longs({2}, {1, 2})}, {"dtype", DType::Float64}})) ==
        "float64[] 1.5");
  CHECK(rule(call("mean", {{"self", longs({2})}})) ==
        "the dtype of a mean is not floating or complex");
}

TEST_CASE("an empty slice reduces to the identity") {
  const Tensor empty = floats({2, 0});
  CHECK(text(reduce("sum", empty, integer(1))) == "float32[2] 0 0");
  CHECK(text(reduce("prod", empty, integer(1))) == "float32[2] 1 1");
  CHECK(text(reduce("mean", empty, integer(1))) == "float32[2] nan nan");
  CHECK(text(reduce("all", empty, integer(1))) == "bool[2] 1 1");
  CHECK(text(reduce("any", empty, integer(1))) == "bool[2] 0 0");
}

TEST_CASE("an extreme needs a slice with elements, but not an output with any") {
  CHECK(text(reduce("aminmax", floats({36, 0}), integer(0))) == "float32[0]; float32[0]");
  for (const char* name : {"aminmax", "amin", "amax", "argmax", "max"}) {
    CHECK(rule(reduce(name, floats({36, 0}), integer(1))) ==
          "a reduced dimension is empty, and there is no identity");
  }
}

TEST_CASE("an extreme is found at its first position, and a NaN beats every number") {
  const Tensor x = floats({2, 3}, {1, 5, 5, 0, kNan, kNan});
  CHECK(text(reduce("max", x, integer(1))) == "float32[2] 5 nan; int64[2] 1 1");
  CHECK(text(reduce("argmin", x, integer(1))) == "int64[2] 0 1");
  CHECK(text(call("argmax", {{"self", x}})) == "int64[] 4");
}

TEST_CASE("infinities add and multiply as in IEEE 754, unless a partial result may overflow") {
  const Tensor x = floats({3, 3}, {kInfinity, 1, 0, kInfinity, -kInfinity, 1, 3e38, 3e38, -3e38});
  CHECK(text(reduce("sum", x, integer(1))) == "float32[3] inf nan intermediate-overflow");
  CHECK(text(reduce("prod", x, integer(1))) == "float32[3] nan -inf intermediate-overflow");
  CHECK(text(call("nansum", {{"self", floats({3}, {1, kNan, 2})}})) == "float32[] 3");
}

TEST_CASE("a scan gives each prefix") {
  const Tensor x = longs({2, 2}, {1, 2, 3, 4});
  CHECK(text(reduce("cumsum", x, integer(0))) == "int64[2,2] 1 2 4 6");
  CHECK(text(reduce("cumprod", x, integer(1))) == "int64[2,2] 1 2 3 12");
}

TEST_CASE("any keeps uint8, and reduces nothing for an empty list") {
  const Tensor x = tensor(DType::UInt8, {2}, {0, 7});
  CHECK(text(reduce("any", x, integers({}))) == "uint8[2] 0 1");
  CHECK(text(reduce("count_nonzero", x, integers({}))) == "int64[] 1");
}

}  // namespace atenfuzz::reference::testing
