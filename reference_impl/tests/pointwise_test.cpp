// The values and rejections of pointwise operators.
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

Answer binary(const std::string& name, const Value& self, const Value& other) {
  return call(name, {{"self", self}, {"other", other}});
}

Answer unary(const std::string& name, const Tensor& self) { return call(name, {{"self", self}}); }

}  // namespace

TEST_CASE("add broadcasts, and scales other by alpha") {
  CHECK(text(call("add", {{"self", longs({2, 1}, {10, 20})},
                          {"other", floats({2}, {1, 2})},
                          {"alpha", 0.5}})) == "float32[2,2] 10.5 11 20.5 21");
  CHECK(text(binary("add", floats({0, 1}), floats({3}))) == "float32[0,3]");
  CHECK(rule(binary("add", floats({0}), floats({3}))) == "the shapes do not broadcast");
}

TEST_CASE("an operand is read through its strides") {
  Tensor transposed = longs({2, 2}, {1, 2, 3, 4});
  transposed.strides = {1, 2};
  CHECK(text(unary("neg", transposed)) == "int64[2,2] -1 -3 -2 -4");
}

TEST_CASE("alpha may not be of a higher category than the result") {
  CHECK(rule(call("add", {{"self", longs({1})}, {"other", longs({1})}, {"alpha", 1.0}})) ==
        "alpha is of a higher category than the result");
}

TEST_CASE("bools add as or, and are not subtracted or negated") {
  const Tensor flags = tensor(DType::Bool, {2}, {0, 1});
  CHECK(text(binary("add", flags, flags)) == "bool[2] 0 1");
  CHECK(rule(binary("sub", flags, flags)) == "a bool is subtracted");
  CHECK(rule(unary("neg", flags)) == "a bool has no sign");
}

TEST_CASE("uint8 wraps around, and signed overflow is unspecified") {
  CHECK(text(binary("add", tensor(DType::UInt8, {1}, {200}), integer(100))) == "uint8[1] 44");
  CHECK(text(binary("add", tensor(DType::Int8, {2}, {27, 28}), integer(100))) ==
        "int8[2] 127 signed-overflow");
  CHECK(text(binary("mul", longs({2}, {-0x1p31, 0x1p31}), integer(std::int64_t{1} << 32))) ==
        "int64[2] -9223372036854775808 signed-overflow");
  CHECK(text(binary("floor_divide", longs({1}, {-0x1p63}), integer(-1))) ==
        "int64[1] signed-overflow");
}

TEST_CASE("a scalar outside the dtype may be rejected") {
  CHECK(outputs(binary("add", tensor(DType::Int8, {1}), integer(300))).may_reject ==
        Exemption::ScalarOutOfRange);
  CHECK_FALSE(outputs(binary("add", tensor(DType::Int8, {1}), integer(100))).may_reject);
}

TEST_CASE("quotients and remainders round as their definitions say") {
  const Tensor x = longs({4}, {7, -7, 7, -7});
  const Tensor y = longs({4}, {2, 2, -2, -2});
  const auto divide = [&](const std::string& mode) {
    return call("div", {{"self", x}, {"other", y}, {"rounding_mode", mode}});
  };
  CHECK(text(binary("div", x, y)) == "float32[4] 3.5 -3.5 -3.5 3.5");
  CHECK(text(divide("trunc")) == "int64[4] 3 -3 -3 3");
  CHECK(text(divide("floor")) == "int64[4] 3 -4 -4 3");
  CHECK(rule(divide("ceil")) == "rounding_mode is unknown");
  CHECK(text(binary("fmod", x, y)) == "int64[4] 1 -1 1 -1");
  CHECK(text(binary("remainder", x, y)) == "int64[4] 1 1 -1 -1");
  CHECK(text(binary("remainder", floats({2}, {-1.5, 4}), 2.0)) == "float32[2] 0.5 0");
  CHECK(text(binary("floor_divide", floats({2}, {-1.5, 4}), 2.0)) == "float32[2] -1 2");
}

TEST_CASE("a 16-bit quotient may use its scalar as a float") {
  // As a float 0.005 is a little less than that, and as a float16 a little more.
  const Answer answer =
      call("floor_divide", {{"self", tensor(DType::Float16, {1}, {0.625})}, {"other", 0.005}});
  CHECK(allows(only(answer).elements.at(0), {125, 0}));
  CHECK(allows(only(answer).elements.at(0), {124, 0}));
}

TEST_CASE("floor_divide truncates before 1.13") {
  CHECK(text(call("floor_divide", {{"self", longs({1}, {-7})}, {"other", integer(2)}},
                  {1, 12, 1})) == "int64[1] -3");
}

TEST_CASE("only an integer division that meets a zero may be rejected") {
  const Answer answer = binary("remainder", longs({2}, {5, 5}), longs({2}, {3, 0}));
  CHECK(text(answer) == "int64[2] 2 integer-division-by-zero");
  CHECK(outputs(answer).may_reject == Exemption::IntegerDivisionByZero);
  CHECK_FALSE(outputs(binary("remainder", longs({0}), integer(0))).may_reject);
  CHECK(text(binary("div", floats({2}, {-1, 0}), 0.0)) == "float32[2] -inf nan");
}

TEST_CASE("pow takes integers, floats and complex numbers") {
  const auto power = [](const Value& self, const Value& exponent) {
    return call("pow", {{"self", self}, {"exponent", exponent}});
  };
  CHECK(text(power(longs({2}, {-3, 0}), longs({2}, {3, 0}))) == "int64[2] -27 1");
  CHECK(text(power(floats({2}, {9, -1}), 0.5)) == "float32[2] 3 nan");
  CHECK(text(power(tensor(DType::Complex64, {}, {0, 2}), integer(2))) == "complex64[] -4:0");
  CHECK(rule(power(longs({1}), integer(-1))) == "an integer is raised to a negative integer");
}

TEST_CASE("maximum and clamp propagate a NaN, and fmax does not") {
  const Tensor x = floats({3}, {1, kNan, 5});
  CHECK(text(binary("maximum", x, floats({}, {2}))) == "float32[3] 2 nan 5");
  CHECK(text(binary("fmax", x, floats({}, {2}))) == "float32[3] 2 2 5");
  CHECK(text(call("clamp", {{"self", x}, {"min", 4.0}, {"max", 3.0}})) == "float32[3] 3 nan 3");
  CHECK(rule(unary("clamp", x)) == "neither min nor max is given");
}

TEST_CASE("a comparison is open only where rounding the scalar decides it") {
  CHECK(text(binary("le", floats({3}, {0, 0.1, 1}), 0.1)) == "bool[3] 1 operand-precision 0");
  CHECK(text(binary("ne", floats({2}, {kNan, 1}), floats({2}, {kNan, 1}))) == "bool[2] 1 0");
}

TEST_CASE("copysign pins the sign of a zero") {
  const Expectation element = only(binary("copysign", floats({}), -1.0)).elements.at(0);
  CHECK(element.kind == Expectation::Kind::ExactSign);
  CHECK(std::signbit(element.value.real));
}

TEST_CASE("bitwise operators take only integers, and a shift only a count within the width") {
  CHECK(text(binary("bitwise_xor", longs({1}, {6}), integer(3))) == "int64[1] 5");
  CHECK(text(unary("bitwise_not", tensor(DType::UInt8, {}, {1}))) == "uint8[] 254");
  CHECK(text(binary("bitwise_right_shift", longs({}, {-8}), longs({2}, {1, 64}))) ==
        "int64[2] -4 shift-count");
  CHECK(rule(binary("bitwise_and", floats({1}), floats({1}))) == "an operand is not an integer");
}

TEST_CASE("unary functions keep their special values") {
  CHECK(text(unary("log", longs({3}, {1, 0, -1}))) == "float32[3] 0 -inf nan");
  CHECK(text(unary("exp", floats({3}, {1, 100, -kInfinity}))) == "float32[3] 2.71828 inf 0");
  CHECK(text(unary("round", floats({3}, {0.5, 1.5, -2.5}))) == "float32[3] 0 2 -2");
  CHECK(text(unary("abs", tensor(DType::Complex128, {2}, {3, 4, kInfinity, 0}))) ==
        "float64[2] 5 inf");
}

TEST_CASE("where chooses by a bool condition") {
  const auto where = [](DType dtype) {
    return call(
        "where",
        {{"condition", tensor(dtype, {2}, {1, 0})}, {"self", longs({}, {7})}, {"other", 0.5}});
  };
  CHECK(text(where(DType::Bool)) == "float32[2] 7 0.5");
  CHECK(rule(where(DType::Int64)) == "the condition is not of bools");
}

TEST_CASE("addcmul, addcdiv and lerp combine three operands") {
  const std::vector<Named> arguments = {{"self", floats({}, {1})},
                                        {"tensor1", floats({}, {6})},
                                        {"tensor2", floats({}, {3})},
                                        {"value", 2.0}};
  CHECK(text(call("addcmul", arguments)) == "float32[] 37");
  CHECK(text(call("addcdiv", arguments)) == "float32[] 5");
  CHECK(
      text(call("lerp", {{"self", floats({}, {1})}, {"end", floats({}, {5})}, {"weight", 0.75}})) ==
      "float32[] 4");
}

}  // namespace atenfuzz::reference::testing
