// The generator makes the inputs that silent wrong results need, on every seed.
#include <algorithm>
#include <cmath>
#include <memory>
#include <ranges>
#include <set>

#include "harness/case/schema_text.hpp"
#include "harness/generate/generator.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

constexpr std::uint64_t kDefaultRun = 120;
constexpr std::uint64_t kDeepRun = 5000;

const Catalog& stressed_catalog() {
  static const Catalog made([] {
    std::vector<Schema> schemas;
    for (const char* text : {
             "aten::fmod(Tensor self, Tensor other) -> Tensor",
             "aten::lerp(Tensor self, Tensor end, Tensor weight) -> Tensor",
             "aten::var(Tensor self, int dim) -> Tensor",
             "aten::mm(Tensor self, Tensor mat2) -> Tensor",
             "aten::linear(Tensor input, Tensor weight, Tensor? bias) -> Tensor",
             "aten::add(Tensor self, Tensor other, Scalar alpha=1) -> Tensor",
             "aten::det(Tensor self) -> Tensor",
             "aten::gather(Tensor self, int dim, Tensor index) -> Tensor",
             "aten::arange(Scalar end, *, ScalarType dtype) -> Tensor",
             "aten::upsample_bilinear2d(Tensor self, int[2] output_size) -> Tensor",
             ("aten::scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, "
              "Tensor? attn_mask) -> Tensor"),
         }) {
      schemas.push_back(parse_schema(text).value());
    }
    return schemas;
  }());
  return made;
}

using CallTest = std::function<bool(const Call&)>;

/// The positions of the tests that none of an overload's first cases passes.
std::set<std::size_t> never_made(std::string_view op, std::uint64_t count,
                                 const std::vector<CallTest>& tests) {
  const TargetInfo target = target_on("cpu");
  const GeneratorContext context{
      .catalog = stressed_catalog(), .target = target, .max_elements = 4096};
  const auto stats = std::make_unique<OverloadStats>();
  const auto accepted = std::make_unique<AcceptedCalls>();
  Generator generator(*context.catalog.find(op), context, GENERATE(0, 1, 2), *stats, *accepted);
  std::set<std::size_t> missing;
  for (std::size_t i = 0; i < tests.size(); ++i) missing.insert(i);
  for (std::uint64_t index = 0; index < count && !missing.empty(); ++index) {
    const Case made = generator.make(index);
    generator.learn(made, Observation{});
    std::erase_if(missing, [&](std::size_t i) { return tests[i](made.last()); });
  }
  return missing;
}

const std::set<std::size_t> none_missing;

/// The tensor at that position, or an empty one.
const Tensor& operand(const Call& call, std::size_t position) {
  static const Tensor absent = Tensor::zeros(DType::Bool, {0});
  return call.args[position].is<Tensor>() ? call.args[position].as<Tensor>() : absent;
}

/// Whether it has the dtype and at least `count` elements, whose real parts lie in the range.
bool lies_within(const Tensor& tensor, DType dtype, std::int64_t count, double low, double high) {
  bool holds = tensor.dtype == dtype && tensor.numel() >= count;
  for (std::int64_t i = 0; holds && i < tensor.numel(); ++i) {
    const double value = real_part(dtype, tensor.at(i));
    holds = value >= low && value <= high;
  }
  return holds;
}

/// Whether such an element is among the first 32, and another is in the tail after the last 16.
CallTest in_body_and_tail(std::size_t position, DType dtype, bool (*test)(const Number&)) {
  return [=](const Call& call) {
    const Tensor& tensor = operand(call, position);
    if (tensor.dtype != dtype || tensor.numel() <= 32) return false;
    bool in_body = false;
    bool in_tail = false;
    for (std::int64_t i = 0; i < tensor.numel(); ++i) {
      in_body |= i < 32 && test(tensor.at(i));
      in_tail |= i >= tensor.numel() / 16 * 16 && test(tensor.at(i));
    }
    return in_body && in_tail;
  };
}

CallTest only_gradient_of(std::size_t position) {
  return [=](const Call& call) {
    return operand(call, position).requires_grad &&
           std::ranges::count_if(tensors_in(call.args), &Tensor::requires_grad) == 1;
  };
}

bool has_large_mean(const Call& call) {
  const Tensor& self = operand(call, 0);
  return lies_within(self, DType::Float32, 2, 9000, 9300) && self.at(0).real != self.at(1).real;
}

}  // namespace

TEST_CASE("a default run has special values and limits in a vector's body and in its tail") {
  constexpr DType kFloat = DType::Float32;
  CHECK(never_made(
            "var", kDefaultRun,
            {in_body_and_tail(0, kFloat, [](const Number& x) { return std::isnan(x.real); }),
             in_body_and_tail(0, kFloat, [](const Number& x) { return x.real == -INFINITY; }),
             in_body_and_tail(0, kFloat,
                              [](const Number& x) { return x.real == 0 && std::signbit(x.real); }),
             in_body_and_tail(0, kFloat,
                              [](const Number& x) { return std::fabs(x.real) == 0x1p-149; }),
             in_body_and_tail(0, kFloat,
                              [](const Number& x) { return std::fabs(x.real) == 0x1.ap64; }),
             in_body_and_tail(0, DType::Int64,
                              [](const Number& x) { return x.integer == INT64_MAX; }),
             in_body_and_tail(0, DType::Int64, [](const Number& x) {
               return x.integer == (std::int64_t{1} << 53) + 1;
             })}) == none_missing);
}

TEST_CASE("a default run has a lone gradient, and real operands among complex ones") {
  const auto is_mixed = [](const Call& call) {
    return std::ranges::count(tensors_in(call.args), DType::Complex128, &Tensor::dtype) > 0 &&
           std::ranges::count(tensors_in(call.args), DType::Float64, &Tensor::dtype) > 0;
  };
  CHECK(never_made("mm", kDefaultRun, {only_gradient_of(1), is_mixed}) == none_missing);
}

TEST_CASE("each operand in turn is the only one with a gradient, or a zero-dim float") {
  const auto promotes_bools = [](const Call& call) {
    return operand(call, 0).dtype == DType::Bool && operand(call, 1).dtype == DType::Bool &&
           is_floating(operand(call, 2).dtype) && operand(call, 2).rank() == 0;
  };
  CHECK(never_made("lerp", kDeepRun,
                   {only_gradient_of(0), only_gradient_of(1), only_gradient_of(2),
                    promotes_bools}) == none_missing);
}

TEST_CASE("a divisor is a complex infinity, or so small that the quotient overflows") {
  const auto overflows = [](const Call& call) {
    const Tensor& self = operand(call, 0);
    const Tensor& other = operand(call, 1);
    if (self.dtype != DType::Float32 || self.numel() < 32 || other.shape != self.shape)
      return false;
    return std::ranges::any_of(std::views::iota(0, 32), [&](int i) {
      const double quotient = std::fabs(self.at(i).real / other.at(i).real);
      return std::isfinite(quotient) && quotient > 0x1p128;
    });
  };
  const auto is_infinite = [](const Number& x) { return std::isinf(x.real) && x.imag == 0; };
  CHECK(never_made("fmod", kDeepRun,
                   {overflows, in_body_and_tail(1, DType::Complex128, is_infinite)}) ==
        none_missing);
}

TEST_CASE("a NaN meets a factor of zero, and a float a large integer") {
  const auto cancels = [](const Call& call) {
    const Tensor& other = operand(call, 1);
    return call.args[2] == Value(std::int64_t{0}) && other.numel() > 0 &&
           is_floating(other.dtype) && std::isnan(other.at(0).real);
  };
  const auto rounds = [](const Call& call) {
    return is_floating(operand(call, 0).dtype) &&
           lies_within(operand(call, 1), DType::Int64, 1, 128, 0x1p25);
  };
  CHECK(never_made("add", kDeepRun, {cancels, rounds}) == none_missing);
}

TEST_CASE("a reduction gets a large mean, a constant, and a long dim of one sign") {
  const auto is_constant = [](const Call& call) {
    return lies_within(operand(call, 0), DType::Float32, 8, 1, 1);
  };
  const auto is_long = [](const Call& call) {
    const Tensor& self = operand(call, 0);
    return lies_within(self, DType::Float16, 300, 0, 1) &&
           self.shape.at((call.args[1].as<std::int64_t>() % self.rank() + self.rank()) %
                         self.rank()) >= 300;
  };
  CHECK(never_made("var", kDeepRun, {has_large_mean, is_constant, is_long}) == none_missing);
}

TEST_CASE("a product contracts a long dim of one sign in bfloat16") {
  const auto is_long = [](const Call& call) {
    return lies_within(operand(call, 0), DType::BFloat16, 300, 0, 1) &&
           lies_within(operand(call, 1), DType::BFloat16, 300, 0, 1) &&
           operand(call, 0).shape.back() >= 300;
  };
  CHECK(never_made("mm", kDeepRun, {is_long}) == none_missing);
}

TEST_CASE("an index has overlapping strides") {
  const auto overlaps = [](const Call& call) {
    return operand(call, 2).strides == Strides{1, 1} && operand(call, 2).numel() > 1;
  };
  CHECK(never_made("gather", kDeepRun, {overlaps}) == none_missing);
}

TEST_CASE("a float64 matrix has a column of zeros") {
  const auto is_singular = [](const Call& call) {
    const Tensor& self = operand(call, 0);
    if (self.dtype != DType::Float64 || self.rank() < 2 || self.numel() < 9) return false;
    for (std::int64_t i = 0; i < self.numel(); ++i) {
      if ((self.at(i).real == 0) != (i % self.shape.back() == 0)) return false;
    }
    return true;
  };
  CHECK(never_made("det", kDeepRun, {is_singular}) == none_missing);
}

TEST_CASE("a mask hides everything") {
  const auto is_all = [](DType dtype, double value) {
    return [=](const Call& call) { return lies_within(operand(call, 3), dtype, 4, value, value); };
  };
  CHECK(never_made("scaled_dot_product_attention", kDeepRun,
                   {is_all(DType::Bool, 0), is_all(DType::Float32, -INFINITY)}) == none_missing);
}

TEST_CASE("an integer dtype comes with a fractional number") {
  const auto is_fractional = [](const Call& call) {
    return call.args[1] == Value(DType::Int64) && call.args[0].is<double>() &&
           std::fmod(call.args[0].as<double>(), 1) == 0.5;
  };
  CHECK(never_made("arange", kDeepRun, {is_fractional}) == none_missing);
}

TEST_CASE("an integer lies beyond its tensor's dtype, or is huge in a factory") {
  const auto is_beyond = [](const Call& call) {
    return operand(call, 0).dtype == DType::UInt8 && call.args[2] == Value(std::int64_t{256});
  };
  const auto is_huge = [](const Call& call) {
    return call.args[0].is<std::int64_t>() && call.args[0].as<std::int64_t>() > 1 << 24;
  };
  CHECK(never_made("add", kDeepRun, {is_beyond}) == none_missing);
  CHECK(never_made("arange", kDeepRun, {is_huge}) == none_missing);
}

TEST_CASE("a bias has twice the length that it should") {
  const auto is_too_long = [](const Call& call) {
    const Tensor& weight = operand(call, 1);
    return weight.rank() == 2 && weight.shape[0] > 1 &&
           operand(call, 2).shape == Shape{2 * weight.shape[0]};
  };
  CHECK(never_made("linear", kDeepRun, {is_too_long}) == none_missing);
}

TEST_CASE("a channels-last image has more channels than a vector holds, and a size of one") {
  const auto is_such = [](const Call& call) {
    const Tensor& self = operand(call, 0);
    return self.rank() == 4 && self.strides && self.strides->at(1) == 1 && self.shape[1] > 16 &&
           std::ranges::count(self.shape, 1) > 0;
  };
  const auto grows = [](const Call& call) {
    return std::ranges::count(call.args[1].as<List>(), Value(std::int64_t{50})) > 0;
  };
  CHECK(never_made("upsample_bilinear2d", kDeepRun, {is_such, grows}) == none_missing);
}

}  // namespace atenfuzz::testing
