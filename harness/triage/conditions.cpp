// What is unusual about a case.
#include <algorithm>
#include <cmath>
#include <set>

#include "harness/case/read_json.hpp"
#include "harness/oracle/numbers.hpp"
#include "harness/oracle/tolerance.hpp"
#include "harness/triage/trigger.hpp"

namespace atenfuzz {
namespace {

constexpr auto kConditions = std::to_array<ConditionInfo>({
    {"layout", "sparse", "a sparse tensor", 4},
    {"layout", "quantized", "a quantized tensor", 4},
    {"layout", "nested", "a nested tensor", 4},
    {"dtype", "rare", "a rare dtype", 6},
    {"edge", "empty", "an empty tensor", 3},
    {"values", "non-finite", "NaN or infinity", 4},
    {"values", "extreme", "a huge or tiny number", 5},
    {"edge", "zero-dim", "a zero-dim tensor", 3},
    {"layout", "huge-gaps", "a huge stride or offset", 6},
    {"layout", "shared-storage", "arguments that share storage", 4},
    {"layout", "lazy-view", "a conjugate or negative view", 4},
    {"layout", "strided", "a non-contiguous tensor", 1},
    {"layout", "offset", "a storage offset", 2},
    {"layout", "numpy", "a tensor from NumPy", 3},
    {"dtype", "mixed", "mixed dtypes", 3},
    {"dtype", "complex", "complex numbers", 3},
    {"dtype", "16-bit", "float16 or bfloat16", 2},
    {"dtype", "narrow-integer", "8-bit or 16-bit integers", 3},
    {"dtype", "integer", "integers", 2},
    {"edge", "broadcast", "broadcasting", 1},
    {"edge", "program", "earlier calls", 3},
    {"error", "small", "a small error", 5},
    {"edge", "out", "out=", 3},
    {"dtype", "float64", "float64", 0},
    {"edge", "several-elements", "more than one element", 0},
    {"edge", "many-elements", "16 elements or more", 1},
    {"error", "non-finite", "a right or wrong result that is not finite", 0},
});

/// Looks at a case one argument at a time.
class Survey {
 public:
  void add_operator(std::string_view name) {
    const Traits traits = traits_of(name);
    const auto is = [&](Trait trait) { return traits[static_cast<std::size_t>(trait)]; };
    found_.add(Condition::Sparse, is(Trait::Converts) || is(Trait::TrustsIndices));
    if (is(Trait::MakesSpecialTensor))
      found_.add(name == "_nested_tensor_from_tensor_list" ? Condition::Nested
                                                           : Condition::Quantized);
  }

  void add_argument(std::string_view name, const Value& value, bool is_out) {
    for_each<DType>(value, [&](DType dtype) { dtypes_.insert(dtype); });
    for_each_tensor(value, [&](const Tensor& tensor) { add_tensor(tensor, is_out); });
    if (const auto* tensor = value.get_if<Tensor>();
        tensor != nullptr && is_one_of(name, {"self", "input", "other", "target"}) &&
        !is_integral(tensor->dtype)) {
      operand_shapes_.push_back(tensor->shape);
    }
    if (is_one_of(name, {"eps", "generator", "ignore_index"})) return;
    for_each<double>(value, [&](double number) { add_number(std::fabs(number)); });
    for_each<std::int64_t>(
        value, [&](std::int64_t number) { add_number(std::fabs(static_cast<double>(number))); });
  }

  Conditions conclude(std::size_t calls) && {
    const auto inexact = std::ranges::count_if(dtypes_, std::not_fn(reference::is_integral));
    found_.add(Condition::Integer, inexact == 0 && !dtypes_.empty());
    found_.add(Condition::MixedDTypes, inexact > 1);
    for (const DType dtype : dtypes_) {
      found_.add(Condition::RareDType, !is_computed(dtype) && !is_quantized(dtype));
      found_.add(Condition::Complex, is_complex(dtype));
      found_.add(Condition::SixteenBit, is_floating(dtype) && item_size(dtype) == 2);
      found_.add(Condition::NarrowInteger,
                 category(dtype) == Category::Integer && item_size(dtype) < 4);
      found_.add(Condition::Float64, dtype == DType::Float64);
    }
    found_.add(Condition::Broadcast,
               operand_shapes_.size() == 2 && operand_shapes_[0] != operand_shapes_[1] &&
                   reference::broadcast(operand_shapes_[0], operand_shapes_[1]).has_value());
    found_.add(Condition::Program, calls > 1);
    return found_;
  }

 private:
  void add_tensor(const Tensor& tensor, bool is_out) {
    constexpr std::int64_t kMany = 16;
    dtypes_.insert(tensor.dtype);
    found_.add(Condition::HugeGaps, has_huge_gaps(tensor));
    found_.add(Condition::SharedStorage, tensor.is_alias());
    found_.add(Condition::LazyView, tensor.conj || tensor.neg);
    found_.add(Condition::Strided, tensor.strides.has_value());
    found_.add(Condition::Offset, tensor.offset != 0);
    found_.add(Condition::NumPy, tensor.origin == Origin::NumPy);
    found_.add(Condition::Destination, is_out);
    if (is_out) return;  // it is resized and overwritten
    found_.add(Condition::Empty, tensor.numel() == 0);
    found_.add(Condition::ZeroDim, tensor.rank() == 0);
    found_.add(Condition::SeveralElements, tensor.numel() > 1);
    found_.add(Condition::ManyElements, tensor.numel() >= kMany);
    if (!is_computed(tensor.dtype) || tensor.is_zeros()) return;
    for (std::int64_t i = 0; i < tensor.numel(); ++i)
      add_number(magnitude(tensor.dtype, tensor.at(i)));
  }

  void add_number(double size) {
    found_.add(Condition::NonFinite, !std::isfinite(size));
    found_.add(Condition::Extreme, std::isfinite(size) && is_extreme(size));
  }

  Conditions found_;
  std::set<DType> dtypes_;
  std::vector<Shape> operand_shapes_;
};

/// A stored argument, as far as its type shows without the schema.
Value untyped_value(const Field& stored) {
  const Json& json = stored.json();
  if (json.contains("dtype")) return read_value(stored, Type::parse("Tensor"));
  if (!json.is_array()) return json.is_object() ? Value() : read_output_value(stored);
  List items;
  for (std::size_t i = 0; i < json.size(); ++i) items.push_back(untyped_value(stored.item(i)));
  return items;
}

/// Of the element that is wrong, if it is a float: whether its true value is huge, and whether it
/// is right to three digits, or in a 16-bit float to one.
void add_conditions_of_result(const Violation& violation, Conditions& conditions) {
  const Outcome& expected = violation.expected;
  const std::size_t index = expected.output.value_or(0);
  const auto element_of = [&](const Outcome& side) -> std::optional<Number> {
    if (side.value && !side.value->data.empty()) return side.value->data.front();
    if (!side.outputs || index >= side.outputs->size()) return std::nullopt;
    const auto& data = (*side.outputs)[index].data;
    return *expected.element < std::ssize(data) ? data[*expected.element] : std::nullopt;
  };
  // With `input`, the element is of a gradient or of an input, and not of the outputs.
  if (!expected.element || expected.input || !expected.outputs || index >= expected.outputs->size())
    return;
  const DType dtype = (*expected.outputs)[index].dtype;
  const std::optional<Number> right = element_of(expected);
  const std::optional<Number> wrong = element_of(violation.actual);
  if (!right || is_integral(dtype)) return;
  const double size = magnitude(dtype, *right);
  conditions.add(Condition::NonFiniteResult,
                 !is_finite(dtype, *right) || (wrong && !is_finite(dtype, *wrong)));
  // Where two calls are compared, the one that overflows may be taken for the right one.
  const double finite =
      std::isinf(size) && wrong && !expected.calls.empty() ? magnitude(dtype, *wrong) : size;
  conditions.add(Condition::Extreme, std::isfinite(finite) && finite > 1 && is_extreme(finite));
  const double error =
      expected.deviation.value_or(wrong ? distance(dtype, *right, *wrong) : INFINITY);
  const double share = item_size(dtype) == 2 ? 0.1 : 1e-3;
  conditions.add(Condition::SmallError,
                 std::isfinite(error) && error <= std::max(share * size, 1e-4));
}

}  // namespace

const ConditionInfo& info(Condition condition) {
  return kConditions.at(static_cast<std::size_t>(condition));
}

std::vector<Condition> Conditions::listed() const {
  std::vector<Condition> all;
  for (std::size_t i = 0; i < kConditions.size(); ++i) {
    if (has(static_cast<Condition>(i))) all.push_back(static_cast<Condition>(i));
  }
  return all;
}

std::optional<Condition> Conditions::most_telling() const {
  const std::vector<Condition> all = listed();
  return all.empty() || all.front() >= Condition::Destination ? std::nullopt
                                                              : std::optional(all.front());
}

int Conditions::rarity() const {
  int sum = 0;
  for (const Condition condition : listed()) sum += info(condition).rarity;
  return sum;
}

std::optional<Condition> condition_named(std::string_view member, std::string_view name) {
  for (std::size_t i = 0; i < kConditions.size(); ++i) {
    if (kConditions[i].member == member && kConditions[i].name == name)
      return static_cast<Condition>(i);
  }
  return std::nullopt;
}

Conditions conditions_of(const Case& test_case) {
  Survey survey;
  for (const Input& input : test_case.inputs) survey.add_argument("", input.tensor, false);
  for (const Call& call : test_case.calls) {
    if (&call != &test_case.last()) survey.add_operator(call.schema->name);
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      const Parameter& parameter = call.schema->parameters[i];
      if (!parameter.has_default(call.args[i]))
        survey.add_argument(parameter.name, call.args[i], parameter.is_out());
    }
  }
  return std::move(survey).conclude(test_case.calls.size());
}

Conditions conditions_of(const Hit& hit) {
  Conditions conditions = conditions_of(hit.test_case);
  add_conditions_of_result(hit, conditions);
  return conditions;
}

Conditions conditions_of(const Field& stored) {
  Survey survey;
  const auto add_each = [&](const Field& values) {
    for (const auto& item : values.json().items()) {
      const Field value = values[item.key()];
      const bool is_dtype = item.key() == "dtype" && value.json().is_string();
      survey.add_argument(item.key(), is_dtype ? read_dtype(value) : untyped_value(value),
                          item.key() == "out");
    }
  };
  if (const auto inputs = stored.find("inputs")) add_each(*inputs);
  std::size_t calls = 0;
  for_each_stored_call(stored, [&](const Field& call) {
    add_each(call["args"]);
    ++calls;
  });
  return std::move(survey).conclude(calls);
}

}  // namespace atenfuzz
