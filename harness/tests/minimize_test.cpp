// The minimizer, with plain predicates in place of faults.
#include "harness/triage/minimize.hpp"

#include <algorithm>

#include "harness/case/wire.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {

TEST_CASE("whatever the predicate does not need becomes small and ordinary") {
  const Case odd = parse_case("add.Tensor", R"({
      "self": {"dtype": "half", "shape": [4, 0, 3], "origin": "numpy"},
      "other": {"dtype": "double", "shape": [3, 2], "strides": [1, 3], "offset": 2},
      "alpha": 7})");
  const Tensor plain = floats({1}, {0});
  CHECK(text_of(minimize(odd, [](const Case&) { return true; })) ==
        text_of(make_case("add.Tensor", {plain, plain})));
}

TEST_CASE("what the predicate needs stays, and the rest of a list goes") {
  const Case large = parse_case("cat", R"({"dim": 2, "tensors": [
      {"dtype": "float32", "shape": [5]},
      {"dtype": "half", "shape": [4, 0, 3], "origin": "numpy"},
      {"dtype": "int64", "shape": []}]})");
  const Case small = minimize(large, [](const Case& candidate) {
    return std::ranges::any_of(tensors_in(candidate), [](const Tensor* tensor) {
      return tensor->dtype == DType::Float16 && tensor->numel() == 0 &&
             tensor->origin == Origin::NumPy;
    });
  });
  CHECK(text_of(small) == text_of(parse_case("cat", R"({"tensors": [
      {"dtype": "half", "shape": [0], "origin": "numpy"}]})")));
}

TEST_CASE("sizes that must agree shrink together") {
  const Tensor large = Tensor::zeros(DType::Float32, {6, 40});
  const Case small = minimize(make_case("add.Tensor", {large, large}), [](const Case& candidate) {
    const auto tensors = tensors_in(candidate);
    return tensors.size() == 2 && tensors[0]->shape == tensors[1]->shape && tensors[0]->rank() == 2;
  });
  CHECK(first_tensor(small).shape == Shape{1, 1});
}

TEST_CASE("an element that matters keeps its value") {
  const Case large = make_case("neg", {floats({2, 4}, {-7, 2, 3, 4, 5, 6, 7, 8})});
  const Case small = minimize(large, [](const Case& candidate) {
    const Tensor& tensor = first_tensor(candidate);
    for (std::int64_t i = 0; i < tensor.numel(); ++i) {
      if (tensor.at(i).real == -7) return true;
    }
    return false;
  });
  CHECK(text_of(small) == text_of(make_case("neg", {floats({1}, {-7})})));
}

TEST_CASE("every candidate is a well-formed case, and one that cannot shrink is left alone") {
  const std::string op = GENERATE("custom::every_type", "neg.out");
  for (const Case& made : generate(op, 60, 0, 32)) {
    bool is_well_formed = true;
    const Case result = minimize(made, [&](const Case& candidate) {
      is_well_formed &= has_valid_aliases(candidate);
      for_each_tensor(candidate, [&](const Tensor& tensor) {
        is_well_formed &= std::ssize(tensor.data) == tensor.numel() * item_size(tensor.dtype) &&
                          tensor.actual_strides().size() == tensor.shape.size() &&
                          (tensor.origin == Origin::Torch || numpy_has(tensor.dtype));
      });
      return false;
    });
    INFO(text_of(made));
    REQUIRE(is_well_formed);
    REQUIRE(encode(result) == encode(made));
  }
}

TEST_CASE("sizes that are multiples of one another shrink together") {
  const Case gates = make_case(
      "add.Tensor", {Tensor::zeros(DType::Float32, {28, 7}), Tensor::zeros(DType::Float32, {7})});
  const Case smallest = minimize(gates, [](const Case& smaller) {
    const auto tensors = tensors_in(smaller);
    const Shape& weight = tensors[0]->shape;
    return weight.size() == 2 && weight[0] == 4 * weight[1] &&
           tensors[1]->shape == Shape{weight[1]};
  });
  CHECK(first_tensor(smallest).shape == Shape{4, 1});
}

TEST_CASE("an empty tensor with a huge size is not given elements") {
  constexpr std::int64_t kHuge = std::int64_t{1} << 62;
  const Case huge = make_case("neg", {Tensor::zeros(DType::Float32, {0, kHuge})});
  const auto is_huge = [&](const Case& it) { return first_tensor(it).shape.back() == kHuge; };
  CHECK(first_tensor(minimize(huge, is_huge)).shape == Shape{0, kHuge});
}

}  // namespace atenfuzz::testing
