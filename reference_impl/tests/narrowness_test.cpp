// An exemption covers what it names. A fault right beside it is still seen.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/core/strided.hpp"
#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {
namespace {

constexpr Release kOldest{1, 9, 0};

bool passes_check(const Answer& answer, const std::vector<Tensor>& actual) {
  return !outputs(answer).check(actual);
}

Tensor bfloat16_ones(const Shape& shape) {
  return tensor(DType::BFloat16, shape, Values(numel(shape), 1));
}

}  // namespace

TEST_CASE("a product of 16-bit floats is accumulated in float32") {
  const Tensor row = bfloat16_ones({1, 300});
  const Tensor signal = bfloat16_ones({1, 1, 300});
  for (const Answer& answer :
       {call("mm", {{"self", row}, {"mat2", bfloat16_ones({300, 1})}}, kOldest),
        call("linear", {{"input", row}, {"weight", row}}),
        call("conv1d", {{"input", signal},
                        {"weight", signal},
                        {"stride", integers({1})},
                        {"padding", integers({0})},
                        {"dilation", integers({1})},
                        {"groups", integer(1)}})}) {
    CHECK(allows(only(answer).elements.at(0), {300, 0}));
    CHECK_FALSE(allows(only(answer).elements.at(0), {292, 0}));
  }
}

TEST_CASE("mixed dtypes may be refused, but a result must be right") {
  const Answer product = call("dot", {{"self", floats({1}, {1.5})}, {"tensor", longs({1}, {3})}});
  CHECK(text(product) == "float32[] 4.5");
  CHECK(outputs(product).may_reject == Exemption::UndocumentedPromotion);
  const Answer old =
      call("maximum", {{"self", longs({1}, {1})}, {"other", floats({1}, {1.5})}}, kOldest);
  CHECK(text(old) == "float32[1] 1.5");
  CHECK(outputs(old).may_reject == Exemption::UndocumentedPromotion);
}

TEST_CASE("inner promotes a zero-dim factor, as mul does") {
  const Answer answer = call("inner", {{"self", longs({}, {2})}, {"other", floats({1}, {1.5})}});
  CHECK(text(answer) == "float32[1] 3");
  CHECK_FALSE(outputs(answer).may_reject);
}

TEST_CASE("a fractional end counts in an int64 arange on every release") {
  const Answer answer = call("arange", {{"end", 1.5}, {"dtype", DType::Int64}}, kOldest);
  CHECK(text(answer) == "int64[2] 0 1");
  CHECK_FALSE(outputs(answer).may_reject);
}

TEST_CASE("a number that does not fit leaves only its own elements open") {
  CHECK(text(call("constant_pad_nd", {{"self", tensor(DType::Int8, {1}, {7})},
                                      {"pad", integers({1, 0})},
                                      {"value", integer(300)}})) ==
        "int8[2] scalar-out-of-range 7");
}

TEST_CASE("as_strided knows the elements of self among those of its storage") {
  const Tensor ends = strided::narrow(longs({3}, {1, 2, 3}), 0, 0, 2, 2);
  CHECK(text(call("as_strided",
                  {{"self", ends}, {"size", integers({3})}, {"stride", integers({1})}})) ==
        "int64[3] 1 surrounding-storage 3");
}

TEST_CASE("an infinity spoils only the elements of a contraction that it reaches") {
  CHECK(text(call("einsum",
                  {{"equation", std::string("i,j->i")},
                   {"tensors", list({floats({2}, {kInfinity, 2}), floats({2}, {1, 2})})}})) ==
        "float32[2] evaluation-order 6");
}

TEST_CASE("a NaN goes through interpolation, and spares the pixels that are far from it") {
  CHECK(text(call("upsample_linear1d", {{"self", floats({1, 1, 4}, {kNan, 1, 2, 3})},
                                        {"output_size", integers({4})}})) ==
        "float32[1,1,4] nan evaluation-order 2 3");
}

TEST_CASE("a matrix that is not finite excuses no other of its batch") {
  const Answer answer = call("linalg_inv", {{"A", floats({2, 1, 1}, {kNan, 2})}});
  CHECK(text(answer) == "float32[2,1,1] non-finite-linear-algebra *");
  CHECK(passes_check(answer, {floats({2, 1, 1}, {7, 0.5})}));
  CHECK_FALSE(passes_check(answer, {floats({2, 1, 1}, {kNan, kNan})}));
}

TEST_CASE("a matrix is judged however large its elements are") {
  const Answer answer = call("linalg_svdvals", {{"A", floats({1, 2}, {3e30, 4e30})}});
  CHECK(passes_check(answer, {floats({1}, {5e30})}));
  CHECK_FALSE(passes_check(answer, {floats({1}, {kInfinity})}));
}

TEST_CASE("a nearly singular system may fail, but a finite solution must solve it") {
  const Answer answer =
      call("linalg_solve", {{"A", floats({2, 2}, {1, 2, 3, 6})}, {"B", floats({2}, {1, 3})}});
  CHECK(passes_check(answer, {floats({2}, {kNan, kNan})}));
  CHECK(passes_check(answer, {floats({2}, {1, 0})}));
  CHECK_FALSE(passes_check(answer, {floats({2}, {1, 1})}));
}

TEST_CASE("a NaN leaves the rest of a mode and of a sorted unique in order") {
  const Tensor x = floats({4}, {2, kNan, 1, 2});
  CHECK(text(call("mode", {{"self", x}, {"dim", integer(0)}})) == "float32[] 2; int64[] *");
  CHECK(text(outputs(call("_unique2", {{"self", x}, {"sorted", true}})).tensors.at(0)) ==
        "float32[3] 1 2 nan");
}

TEST_CASE("an input is not excused for being empty or zero-dim") {
  CHECK(rule(call("quantile", {{"self", floats({0})}, {"q", 0.5}})) == "self has no elements");
  CHECK(rule(call("repeat_interleave",
                  {{"self", floats({})}, {"repeats", integer(2)}, {"dim", integer(0)}})) ==
        "dim is given for a zero-dim tensor");
}

TEST_CASE("a dropout of zero draws nothing") {
  CHECK(text(call("native_dropout",
                  {{"input", floats({2}, {1, kNan})}, {"p", 0.0}, {"train", true}})) ==
        "float32[2] 1 nan; bool[2] 1 1");
}

TEST_CASE("an integer that the dtype cannot hold does not wrap in a comparison") {
  const Tensor bytes = tensor(DType::UInt8, {2}, {0, 200});
  CHECK(text(call("lt", {{"self", bytes}, {"other", integer(256)}})) == "bool[2] 1 1");
  CHECK(text(call("clamp", {{"self", bytes}, {"min", integer(-1)}})) == "uint8[2] 0 200");
  CHECK(text(call("clamp", {{"self", bytes}, {"min", integer(256)}})) ==
        "uint8[2] scalar-out-of-range scalar-out-of-range");
}

TEST_CASE("a long sum of whole numbers has no error that grows with its length") {
  const Answer sum = call("sum", {{"self", floats({20000}, Values(20000, 1))}});
  CHECK(allows(only(sum).elements.at(0), {20000, 0}));
  CHECK_FALSE(allows(only(sum).elements.at(0), {19999, 0}));
}

TEST_CASE("a long mean of whole numbers may be a sum of fractions") {
  const Answer mean = call("mean", {{"self", floats({20000}, Values(20000, 1))}});
  CHECK(allows(only(mean).elements.at(0), {1.0001, 0}));
  CHECK_FALSE(allows(only(mean).elements.at(0), {1.01, 0}));
}

TEST_CASE("a quantile between a number and infinity is infinite") {
  CHECK(text(call("quantile", {{"self", floats({2}, {1, kInfinity})}, {"q", 0.5}})) ==
        "float32[] inf");
}

TEST_CASE("an integer logspace keeps the fractions of its exponents") {
  const Answer answer = call("logspace", {{"start", 0.5},
                                          {"end", 1.5},
                                          {"steps", integer(2)},
                                          {"base", 10.0},
                                          {"dtype", DType::Int64}});
  CHECK(text(answer) == "int64[2] 3 31");
}

TEST_CASE("an arange of large integers is counted exactly") {
  constexpr std::int64_t kStep = std::int64_t{1} << 54;
  const Answer answer =
      call("arange",
           {{"start", integer(0)}, {"end", integer((2 * kStep) + 1)}, {"step", integer(kStep)}});
  CHECK(only(answer).shape == Shape{3});
}

TEST_CASE("a floor division of 16-bit floats is exact where float32 makes it so") {
  const Answer answer = call("floor_divide", {{"self", tensor(DType::BFloat16, {1}, {200})},
                                              {"other", tensor(DType::BFloat16, {1}, {3})}});
  CHECK(allows(only(answer).elements.at(0), {66, 0}));
  CHECK_FALSE(allows(only(answer).elements.at(0), {67, 0}));
}

TEST_CASE("a complex zero to the power of zero is one") {
  const Tensor zero = tensor(DType::Complex64, {1});
  const Answer answer = call("pow", {{"self", zero}, {"exponent", zero}});
  CHECK(allows(only(answer).elements.at(0), {1, 0}));
  CHECK_FALSE(allows(only(answer).elements.at(0), {kNan, kNan}));
}

TEST_CASE("eig may fail to converge only on a singular matrix") {
  const auto may_reject = [](const Values& matrix) {
    return outputs(call("linalg_eigvals", {{"self", floats({3, 3}, matrix)}})).may_reject;
  };
  CHECK(may_reject(Values(9, 1)) == Exemption::IllConditioned);
  CHECK_FALSE(may_reject({1, 0, 0, 0, 2, 0, 0, 0, 3}));
}

TEST_CASE("a condition number is open only where its norm's sum of squares overflows") {
  const auto cond = [](double element, const std::string& p) {
    return text(call("linalg_cond", {{"self", floats({1, 1}, {element})}, {"p", p}}));
  };
  CHECK(cond(1e-25, "fro") == "float32[] intermediate-overflow");
  CHECK(cond(1e-25, "nuc") == "float32[] 1");
  CHECK(cond(1e-15, "fro") == "float32[] 1");
}

TEST_CASE("a covariance of integers is open only where their sum overflows") {
  CHECK(text(call("corrcoef", {{"self", longs({2}, {0x1p62, 0x1.8p62})}})) ==
        "float32[] signed-overflow");
  CHECK(text(call("corrcoef", {{"self", longs({2}, {0x1p60, 0x1p61})}})) == "float32[] 1");
}

}  // namespace atenfuzz::reference::testing
