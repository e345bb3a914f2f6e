// Every operator, on random arguments: it answers them all, and alike on both backends.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "reference_impl/core/view.hpp"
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

/// Seeded arguments, which often fit each other, with some that are extreme.
class RandomArguments {
 public:
  std::vector<Value> next(const Operator& definition) {
    dtype_ = kAllDTypes.at(random_() % kComputedDTypeCount);
    size_ = pick<std::int64_t>({0, 1, 2, 2, 3, 3});
    rank_ = pick({0, 1, 2, 3});
    std::vector<Value> arguments;
    arguments.reserve(definition.slots.size());
    for (const Slot& slot : definition.slots) {
      arguments.push_back(slot.is_optional && pick({true, false}) ? Value() : argument(slot));
    }
    return arguments;
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::int64_t number() {
    return pick<std::int64_t>({0, 0, 1, -1, size_, size_, INT64_MIN, INT64_MAX});
  }

  Tensor random_tensor(DType dtype, bool is_index) {
    const Shape shape(pick({rank_, rank_, 1}), size_);
    Values data(numel(shape) * (is_complex(dtype) ? 2 : 1));
    for (double& value : data) {
      value = is_index ? pick({0, 1}) : pick({0.0, 1.0, 2.0, -3.0, 0.3, -7.5, 100.0});
      if (!is_integral(dtype) && random_() % 32 == 0) value = pick({kNan, kInfinity, 1e-40, 3e38});
    }
    Tensor result = tensor(dtype, shape, data);
    if (pick({true, false})) std::ranges::reverse(result.strides);
    return result;
  }

  Value argument(const Slot& slot) {
    const std::string type = first_alternative(slot.types);
    if (slot.names == "index") return random_tensor(DType::Int64, true);
    if (slot.names == "condition") return random_tensor(DType::Bool, true);
    if (type == "Tensor") return random_tensor(dtype_, false);
    if (type == "Tensor[]") {
      return list({random_tensor(dtype_, false), random_tensor(dtype_, false)});
    }
    if (type == "int") return number();
    if (type == "int[]") {
      return pick({integers({}), integers({number()}), integers({number(), number()})});
    }
    if (type == "Scalar") return pick<Value>({number(), 0.1});
    if (type == "ScalarType") return kAllDTypes.at(random_() % kComputedDTypeCount);
    if (type == "str") {
      return pick<std::string>({"floor", "trunc", "add", "multiply", "ortho", "r"});
    }
    return pick({true, false});
  }

  std::mt19937 random_{1};
  DType dtype_ = DType::Float32;
  std::int64_t size_ = 0;
  int rank_ = 0;
};

/// The backends' maths libraries differ, by less than the bounds allow for.
bool agree(const Expectation& cpu, const Expectation& cuda) {
  return cpu.kind == cuda.kind && cpu.exemption == cuda.exemption &&
         cpu.value.integer == cuda.value.integer &&
         (std::isnan(cpu.value.imag) ? std::isnan(cuda.value.imag)
                                     : allows(cpu, {cuda.value.real, cuda.value.imag}));
}

bool agree(const Answer& cpu, const Answer& cuda) {
  if (cpu.index() != cuda.index()) return false;
  if (!std::holds_alternative<Outputs>(cpu)) return true;
  const auto tensors_agree = [](const ExpectedTensor& a, const ExpectedTensor& b) {
    return a.dtype == b.dtype && a.shape == b.shape &&
           std::ranges::equal(a.elements, b.elements,
                              [](const auto& x, const auto& y) { return agree(x, y); });
  };
  return outputs(cpu).may_reject == outputs(cuda).may_reject &&
         std::ranges::equal(outputs(cpu).tensors, outputs(cuda).tensors, tensors_agree);
}

bool is_well_formed(const ExpectedTensor& expected) {
  return std::ssize(expected.elements) == numel(expected.shape) &&
         std::ranges::all_of(expected.elements, [](const Expectation& element) {
           if (element.kind != Expectation::Kind::Bounded) return element.bound == 0;
           return element.bound > 0 && std::isfinite(element.value.real);
         });
}

}  // namespace

TEST_CASE("every operator answers any arguments, and computes well-formed outputs for some") {
  for (const Operator& definition : cpu::operators()) {
    CAPTURE(definition.name);
    const Overload overload = find_overload(signature_of(definition), Backend::Cpu);
    REQUIRE(overload);
    RandomArguments random;
    std::vector<ExpectedTensor> computed;
    for (int i = 0; i < kCallsPerOperator; ++i) {
      const Answer answer = overload(random.next(definition), kLatest);
      if (const auto* all = std::get_if<Outputs>(&answer)) {
        computed.insert(computed.end(), all->tensors.begin(), all->tensors.end());
      }
    }
    CHECK_FALSE(computed.empty());
    CHECK(std::ranges::all_of(computed, is_well_formed));
  }
}

TEST_CASE("a GPU thread's position gives the index that the CPU's loop reaches") {
  const IndexSpace space(Shape{2, 1, 3, 2});
  Index at{};
  for (std::int64_t position = 0; position < space.count(); ++position, space.advance(at)) {
    CHECK(space.index(position) == at);
    CHECK(space.position(at) == position);
  }
}

TEST_CASE("the CUDA backend agrees with the CPU one on every operator", "[cuda]") {
  if (const auto reason = why_unavailable(Backend::Cuda)) SKIP(*reason);
  for (const Operator& definition : cpu::operators()) {
    const Overload on_cpu = find_overload(signature_of(definition), Backend::Cpu);
    const Overload on_cuda = find_overload(signature_of(definition), Backend::Cuda);
    RandomArguments random;
    for (int i = 0; i < kCallsPerOperator; ++i) {
      CAPTURE(definition.name, i);
      const std::vector<Value> arguments = random.next(definition);
      REQUIRE(agree(on_cpu(arguments, kLatest), on_cuda(arguments, kLatest)));
    }
  }
}

TEST_CASE("the CUDA backend fills an output of many blocks", "[cuda]") {
  if (const auto reason = why_unavailable(Backend::Cuda)) SKIP(*reason);
  Values data(1001);
  std::iota(data.begin(), data.end(), 0);
  const Signature signature{"abs", {{"self", "Tensor"}}};
  const std::vector<Value> arguments = {longs({7, 11, 13}, data)};
  CHECK(values(only(find_overload(signature, Backend::Cuda)(arguments, kLatest))) == data);
}

}  // namespace atenfuzz::reference::testing
