// Every operator answers any arguments of the right types, however little sense they make.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <random>
#include <stdexcept>

#include "reference_impl/dispatch/operator.hpp"
#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {
namespace {

constexpr int kCallsPerOperator = 400;

std::string first_alternative(std::string_view alternatives) {
  return std::string(alternatives.substr(0, alternatives.find('|')));
}

Signature signature_of(const Operator& definition) {
  Signature signature{std::string(definition.name), {}};
  for (const Slot& slot : definition.slots) {
    signature.parameters.push_back({first_alternative(slot.names), first_alternative(slot.types)});
  }
  return signature;
}

/// Seeded arguments. Those of a call share a dtype, a size and a rank, so that they often fit.
class RandomArguments {
 public:
  std::vector<Value> next(const Operator& definition) {
    dtype_ = pick({DType::Float32, any_dtype()});
    size_ = pick<std::int64_t>({0, 1, 2, 2, 3, 3});
    rank_ = pick({0, 1, 2, 2, 3, 4, 5});
    length_ = pick({0, 1, 1, 2, 2, 3, rank_});
    std::vector<Value> arguments;
    arguments.reserve(definition.slots.size());
    for (const Slot& slot : definition.slots) {
      const bool is_absent = slot.is_optional && one_in(2);
      arguments.push_back(is_absent ? Value()
                                    : argument(slot.names, first_alternative(slot.types)));
    }
    return arguments;
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  bool one_in(unsigned count) { return random_() % count == 0; }
  DType any_dtype() { return kAllDTypes.at(random_() % kComputedDTypeCount); }

  std::int64_t any_integer() {
    if (one_in(8)) return pick<std::int64_t>({INT64_MIN, INT64_MAX, INT32_MAX, INT64_MAX / 2 + 1});
    return pick<std::int64_t>({0, 0, 1, 1, 2, -1, size_});
  }

  double any_real() {
    if (one_in(32)) return pick({kNan, kInfinity, -kInfinity, 1e-40, 3e38});
    return pick({0.0, 1.0, 2.0, -3.0, 0.3, -7.5, 100.0});
  }

  Tensor any_tensor(std::string_view name) {
    const auto mentions = [name](std::string_view word) {
      return name.find(word) != std::string_view::npos;
    };
    DType dtype = dtype_;
    if (mentions("index") || mentions("indices") || mentions("offsets")) dtype = DType::Int64;
    if (mentions("condition") || mentions("mask")) dtype = DType::Bool;
    if (one_in(8)) dtype = pick({DType::Int64, any_dtype()});

    Shape shape(pick({rank_, rank_, 1}), size_);
    if (!shape.empty() && one_in(8)) shape[random_() % shape.size()] = pick({0, 1, 4});
    Values data(numel(shape) * (is_complex(dtype) ? 2 : 1));
    const double stray = pick({0.0, 0.0, -1.0, 100.0, -0x1p63, 0x1p62});
    for (double& value : data) value = is_integral(dtype) ? pick({0.0, 1.0, stray}) : any_real();
    Tensor result = tensor(dtype, shape, data);
    if (one_in(2)) {
      result.strides = contiguous_strides(Shape(shape.rbegin(), shape.rend()));
      std::ranges::reverse(result.strides);
    }
    return result;
  }

  Value argument(std::string_view name, std::string_view type) {
    if (type.ends_with("[]")) {
      Value::List items(one_in(8) ? pick({0, 1, 4, 6}) : length_);
      for (Value& item : items) item = argument(name, type.substr(0, type.size() - 2));
      return items;
    }
    if (type.ends_with('?')) {
      return one_in(3) ? Value() : argument(name, type.substr(0, type.size() - 1));
    }
    if (type == "Tensor") return any_tensor(name);
    if (type == "int" || type == "Generator") return any_integer();
    if (type == "float") return one_in(8) ? pick({kNan, kInfinity, 1e300, -1e300}) : any_real();
    if (type == "bool") return one_in(2);
    if (type == "Scalar") return pick<Value>({any_integer(), any_real(), true, Complex{1, -2}});
    if (type == "ScalarType") return any_dtype();
    if (type == "Layout") return pick<std::string>({"strided", "strided", "sparse_coo"});
    if (type == "Device") return pick<std::string>({"cpu", "cpu", "meta"});
    if (type == "MemoryFormat") {
      return pick<std::string>({"contiguous_format", "preserve_format", "channels_last"});
    }
    if (type == "str") {
      return pick<std::string>({"",      "floor",    "trunc",   "add",      "multiply", "sum",
                                "prod",  "mean",     "amax",    "ortho",    "r",        "none",
                                "tanh",  "constant", "reflect", "circular", "same",     "linear",
                                "right", "fro",      "ij",      "L"});
    }
    throw std::logic_error("no random argument of type " + std::string(type));
  }

  std::mt19937 random_{1};
  DType dtype_ = DType::Float32;
  std::int64_t size_ = 0;
  int rank_ = 0;
  int length_ = 0;
};

/// How the outputs are ill-formed, or nothing.
std::string flaw_of(const Outputs& outputs) {
  for (const ExpectedTensor& expected : outputs.tensors) {
    if (std::ranges::any_of(expected.shape, [](auto size) { return size < 0; }) ||
        std::ssize(expected.elements) != numel(expected.shape)) {
      return "the elements do not fill the shape";
    }
    for (const Expectation& element : expected.elements) {
      if (element.kind == Expectation::Kind::Checked && !outputs.check) {
        return "an element is left to a check that is missing";
      }
      const bool is_bounded = element.kind == Expectation::Kind::Bounded;
      if (is_bounded ? !(element.bound > 0) : element.bound != 0) return "a bound is misplaced";
      // The bound of a complex infinity is that of its other part.
      if (is_bounded && !is_complex(expected.dtype) && !std::isfinite(element.value.real)) {
        return "a bounded value is not finite";
      }
    }
  }
  return "";
}

/// A check must survive whatever a broken operator returns, such as indices that are out of range.
void offer_nonsense_to_check(const Outputs& outputs) {
  std::vector<Tensor> nonsense;
  nonsense.reserve(outputs.tensors.size());
  for (const ExpectedTensor& expected : outputs.tensors) {
    nonsense.push_back(
        tensor(expected.dtype, expected.shape, Values(expected.elements.size(), -0x1p40)));
  }
  outputs.check(nonsense);
}

}  // namespace

TEST_CASE("every operator answers any arguments, and what it computes is well formed") {
  for (const Operator& definition : cpu::operators()) {
    const Signature signature = signature_of(definition);
    CAPTURE(definition.name);
    REQUIRE(find_overload(signature, Backend::Cpu));
    RandomArguments random;
    std::string flaw;
    for (int i = 0; i < kCallsPerOperator && flaw.empty(); ++i) {
      const std::vector<Value> arguments = random.next(definition);
      const Answer answer = call_backends(signature, arguments);
      const auto* computed = std::get_if<Outputs>(&answer);
      if (computed == nullptr) continue;
      flaw = flaw_of(*computed);
      if (computed->check) offer_nonsense_to_check(*computed);
    }
    CAPTURE(flaw);
    CHECK(flaw.empty());
  }
}

}  // namespace atenfuzz::reference::testing
