// Which overloads the reference claims, and the forms that it derives.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/core/strided.hpp"
#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("a form or an alias names its base operator") {
  CHECK(base_operator("_foreach_mul_") == "mul");
  CHECK(base_operator("multiply_") == "mul");
  CHECK(base_operator("__and__") == "bitwise_and");
  CHECK(base_operator("conv2d") == "conv2d");
}

TEST_CASE("an overload is claimed only if every parameter is understood and none is missing") {
  const auto is_claimed = [](const std::string& name, const std::vector<Parameter>& parameters) {
    return static_cast<bool>(find_overload({name, parameters}, Backend::Cpu));
  };
  CHECK(is_claimed("sum", {{"self", "Tensor"}, {"dim", "int[]?"}, {"dtype", "ScalarType?"}}));
  CHECK_FALSE(is_claimed("sum", {{"self", "Tensor"}, {"dim", "Dimname[]"}}));
  CHECK_FALSE(is_claimed("sum", {{"self", "Tensor"}, {"initial", "Scalar"}}));
  CHECK_FALSE(is_claimed("cumsum", {{"self", "Tensor"}, {"dim", "int?"}}));
  CHECK_FALSE(is_claimed("add", {{"self", "Tensor"}}));
  CHECK_FALSE(is_claimed("no_such_operator", {{"self", "Tensor"}}));
}

TEST_CASE("in place, the result takes the dtype of self if it can be cast to it") {
  const Tensor half = tensor(DType::Float16, {2}, {1, 300});
  const Answer answer = call("mul_", {{"self", half}, {"other", floats({2}, {2, 300})}});
  CHECK(text(answer) == "float16[2] 2 inf");
  CHECK_FALSE(outputs(answer).may_reject);
  CHECK(rule(call("mul_", {{"self", longs({1})}, {"other", 2.0}})) ==
        "the result cannot be cast to the destination's dtype");
}

TEST_CASE("in place, self is not broadcast") {
  CHECK(rule(call("add_", {{"self", floats({})}, {"other", floats({1})}})) ==
        "an in-place call would change the shape of self");
}

TEST_CASE("a view operator changes the shape of self in place") {
  CHECK(text(call("t_", {{"self", longs({1, 2}, {1, 2})}})) == "int64[2,1] 1 2");
}

TEST_CASE("out must be resized if it is empty and owns its storage") {
  const auto negate_into = [](const Tensor& self, const Tensor& out) {
    return outputs(call("neg", {{"self", self}, {"out", out}}));
  };
  Tensor borrowed = floats({0});
  borrowed.resizable = false;
  CHECK(negate_into(floats({2}), floats({0})).tensors.at(0).shape == Shape{2});
  CHECK_FALSE(negate_into(floats({2}), floats({0})).may_reject);
  CHECK_FALSE(negate_into(floats({3, 0}), borrowed).may_reject);
  CHECK(negate_into(floats({2}), borrowed).may_reject == Exemption::BorrowedStorage);
  CHECK(negate_into(floats({2}), floats({3})).may_reject == Exemption::OutResize);
}

TEST_CASE("an out of another dtype may be refused, and has the values unless it is the poorer") {
  const auto sum_into = [](DType dtype) {
    return call("sum", {{"self", floats({2}, {1, 2})}, {"out", tensor(dtype, {})}});
  };
  CHECK(text(sum_into(DType::Float64)) == "float64[] 3");
  CHECK(outputs(sum_into(DType::Float64)).may_reject == Exemption::DestinationDType);
  CHECK(text(sum_into(DType::Int64)) == "int64[] destination-dtype");
}

TEST_CASE("a write to overlapping memory leaves the values open, and nothing else") {
  Tensor expanded = floats({2});
  expanded.strides = {0};
  CHECK(text(call("neg_", {{"self", expanded}})) ==
        "float32[2] overlapping-write overlapping-write");

  const Tensor square = longs({2, 2}, {1, 2, 3, 4});
  Tensor transposed = square;
  transposed.strides = {1, 2};
  CHECK(outputs(call("add_", {{"self", square}, {"other", transposed}})).may_reject ==
        Exemption::OverlappingWrite);
  const Answer columns = call(
      "add_", {{"self", strided::select(square, 1, 0)}, {"other", strided::select(square, 1, 1)}});
  CHECK(text(columns) == "int64[2] 3 7");
  CHECK(text(call("add_", {{"self", square}, {"other", square}})) == "int64[2,2] 2 4 6 8");
}

TEST_CASE("values that a write may overwrite are no ground for a rejection") {
  const Tensor singular = floats({2, 2});
  CHECK_FALSE(rule(call("linalg_inv", {{"A", singular}, {"out", floats({2, 2})}})).empty());
  CHECK(exemption(call("linalg_inv", {{"A", singular}, {"out", singular}})) ==
        Exemption::OverlappingWrite);
}

TEST_CASE("a search need not resize an out that has elements") {
  const auto search_into = [](const Tensor& out) {
    return call("bucketize", {{"self", floats({2})}, {"boundaries", floats({1})}, {"out", out}});
  };
  CHECK(text(search_into(longs({0}))) == "int64[2] 0 0");
  CHECK(exemption(search_into(longs({3}))) == Exemption::OutResize);
}

TEST_CASE("the lowest integers may be refused for an int parameter, but not for a Scalar") {
  const Tensor x = longs({1});
  const Answer rolled =
      call("roll", {{"self", x}, {"shifts", integers({INT64_MIN})}, {"dims", integers({0})}});
  CHECK(outputs(rolled).may_reject == Exemption::ScalarOutOfRange);
  CHECK_FALSE(outputs(call("mul", {{"self", x}, {"other", integer(INT64_MIN)}})).may_reject);
}

TEST_CASE("a _foreach_ form applies its operator at each position") {
  const Value self = list({floats({2}, {1, 2}), longs({}, {3})});
  CHECK(text(call("_foreach_mul", {{"self", self}, {"scalar", integer(2)}})) ==
        "float32[2] 2 4; int64[] 6");
  CHECK(text(call("_foreach_mul", {{"self", self}, {"scalars", list({0.5, 1.5})}})) ==
        "float32[2] 0.5 1; float32[] 4.5");
  CHECK(text(call("_foreach_mul", {{"self", self}, {"other", self}})) ==
        "float32[2] 1 4; int64[] 9");
  CHECK(text(call("_foreach_mul", {{"self", self}, {"other", longs({}, {-1})}})) ==
        "float32[2] -1 -2; int64[] -3");
  CHECK(text(call("_foreach_neg", {{"self", self}, {"out", list({floats({0}), longs({})})}})) ==
        "float32[2] -1 -2; int64[] -3");
  CHECK(text(call("_foreach_addcmul", {{"self", self},
                                       {"tensor1", self},
                                       {"tensor2", self},
                                       {"scalars", longs({2}, {1, 2})}})) ==
        "float32[2] 2 6; int64[] 21");
}

TEST_CASE("the lists of a _foreach_ form are of one length, and may be refused if it is zero") {
  CHECK(outputs(call("_foreach_neg", {{"self", list({})}})).may_reject ==
        Exemption::ForeachOperands);
  CHECK(
      rule(call("_foreach_mul", {{"self", list({floats({1})})}, {"scalars", list({1.0, 2.0})}})) ==
      "the lists differ in length");
}

TEST_CASE("_foreach_mul_ does nothing to an empty float16 tensor from NumPy") {
  Tensor empty = tensor(DType::Float16, {0});
  empty.strides = {0};
  empty.resizable = false;
  const Answer answer = call("_foreach_mul_", {{"self", list({empty})}, {"scalar", 1.0}});
  CHECK(text(answer) == "float16[0]");
  CHECK_FALSE(outputs(answer).may_reject);
}

TEST_CASE("a call past a limit is declined") {
  const auto is_declined = [](const Answer& answer) {
    return std::holds_alternative<Declined>(answer);
  };
  CHECK(is_declined(call("neg", {{"self", tensor(DType::UInt32, {1})}})));
  CHECK(is_declined(call("neg", {{"self", floats(Shape(64, 1))}})));
  CHECK(is_declined(call("expand", {{"self", floats({})}, {"size", integers({INT64_MAX, 0, 4})}})));
  CHECK(is_declined(call("expand", {{"self", floats({})}, {"size", integers({1 << 24})}})));
  CHECK(is_declined(
      call("fft_fft", {{"self", floats({1})}, {"n", integer(1 << 20)}, {"dim", integer(0)}})));
}

}  // namespace atenfuzz::reference::testing
