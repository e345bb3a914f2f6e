// The random operators accept what can be drawn, and nothing else.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {
namespace {

/// The rule that the drawn values break, or nothing. Each list of them is one output.
std::string fault_in_draw(const std::string& name, const std::vector<Named>& arguments,
                          const std::vector<Values>& drawn) {
  const Outputs expected = outputs(call(name, arguments));
  std::vector<Tensor> actual;
  actual.reserve(drawn.size());
  for (const ExpectedTensor& output : expected.tensors) {
    actual.push_back(tensor(output.dtype, output.shape, drawn.at(actual.size())));
  }
  const auto violation = expected.check(actual);
  return violation ? std::string(violation->rule) : "";
}

}  // namespace

TEST_CASE("a distribution has a support") {
  struct Distribution {
    std::string name;
    std::vector<Named> arguments;
    double inside;
    double outside;
  };
  const Named size = {"size", integers({})};
  const Named self = {"self", floats({})};
  const std::vector<Distribution> distributions = {
      {"rand", {size}, 0, 1},
      {"randn", {size}, -5, 1000},
      {"randint", {{"high", integer(3)}, size, {"dtype", DType::Int8}}, 2, 3},
      {"random", {self, {"to", integer(3)}}, 2, 0.5},
      {"uniform", {self, {"from", -2.0}, {"to", -1.0}}, -2, 0},
      {"normal", {{"mean", floats({}, {100})}, {"std", 1.0}}, 97, 0},
      {"log_normal", {self, {"mean", 0.0}, {"std", 1.0}}, 9, -1},
      {"exponential", {self, {"lambd", 2.0}}, 3, -1},
      {"cauchy", {self, {"median", 0.0}, {"sigma", 1.0}}, 1e9, kNan},
      {"geometric", {self, {"p", 0.5}}, 1, 0},
      {"bernoulli", {self, {"p", 1.0}}, 1, 0},
      {"poisson", {self}, 0, 1},
  };
  for (const auto& [name, arguments, inside, outside] : distributions) {
    INFO(name);
    CHECK(fault_in_draw(name, arguments, {{inside}}).empty());
    CHECK(fault_in_draw(name, arguments, {{outside}}) ==
          "a value cannot be drawn from the distribution");
  }
}

TEST_CASE("a distribution rejects a parameter that it cannot have") {
  const Named self = {"self", floats({1}, {-1})};
  CHECK(rule(call("uniform", {self, {"from", 1.0}, {"to", 0.0}})) == "from is above to");
  CHECK(rule(call("normal", {{"mean", 0.0}, {"std", self.value}})) == "std is negative");
  CHECK(rule(call("bernoulli", {self})) == "a probability is not between 0 and 1");
  CHECK(rule(call("random", {self, {"to", integer(0)}})) == "the range is empty");
  CHECK(rule(call("multinomial", {{"self", floats({2})}, {"num_samples", integer(1)}})) ==
        "the weights of a row are all zero");
}

TEST_CASE("randperm has each index once") {
  const std::vector<Named> three = {{"n", integer(3)}};
  CHECK(fault_in_draw("randperm", three, {{2, 0, 1}}).empty());
  CHECK(fault_in_draw("randperm", three, {{2, 0, 2}}) == "an index is repeated");
  CHECK(fault_in_draw("randperm", three, {{2, 0, 3}}) == "an index is out of range");
}

TEST_CASE("multinomial draws from each row what has weight there") {
  std::vector<Named> arguments = {{"self", floats({2, 3}, {1, 1, 0, 0, 1, 1})},
                                  {"num_samples", integer(2)}};
  CHECK(fault_in_draw("multinomial", arguments, {{0, 1, 1, 2}}).empty());
  CHECK(fault_in_draw("multinomial", arguments, {{0, 1, 0, 2}}) == "an index has no weight");
  CHECK(fault_in_draw("multinomial", arguments, {{0, 0, 1, 2}}) == "an index is repeated");
  arguments.push_back({"replacement", true});
  CHECK(fault_in_draw("multinomial", arguments, {{0, 0, 1, 2}}).empty());
}

TEST_CASE("dropout zeroes or scales each element, as its mask says") {
  const Named input = {"input", floats({2}, {1, 3})};
  const std::vector<Named> half = {input, {"p", 0.5}, {"train", true}};
  const std::string wrong = "an element is neither dropped nor scaled";
  CHECK(fault_in_draw("dropout", half, {{0, 6}}).empty());
  CHECK(fault_in_draw("dropout", half, {{0, 3}}) == wrong);
  CHECK(fault_in_draw("native_dropout", half, {{0, 6}, {0, 1}}).empty());
  CHECK(fault_in_draw("native_dropout", half, {{0, 6}, {1, 1}}) == wrong);
  CHECK(fault_in_draw("native_dropout", {input, {"p", 1.0}}, {{0, 3}, {0, 1}}) ==
        "an element has an outcome of probability zero");
  CHECK(text(call("dropout", {input, {"p", 0.5}, {"train", false}})) == "float32[2] 1 3");
}

}  // namespace atenfuzz::reference::testing
