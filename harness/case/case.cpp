#include "harness/case/case.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

constexpr std::int64_t kModest = 16;  // as a dim, a stride or a kernel's size is
constexpr double kLarge = 4096;
constexpr double kManyElements = 1 << 20;

bool is_large(double value) { return std::isfinite(value) && std::fabs(value) >= kLarge; }

/// Also multiplies `sizes` by the greater integers, since they may be the sizes of a result.
bool is_large(const Value& value, double& sizes) {
  if (const auto* list = value.get_if<List>()) {
    return std::ranges::any_of(*list, [&](const Value& item) { return is_large(item, sizes); });
  }
  if (const auto* tensor = value.get_if<Tensor>()) {
    // A result may have an element for each pair of this one's, or for each choice from several
    // vectors.
    constexpr std::int64_t kLong = 1024;
    constexpr std::int64_t kShort = 200;
    const std::int64_t count = tensor->numel();
    if (count > kShort && tensor->rank() == 1) sizes *= static_cast<double>(count);
    if (count >= kLong || has_huge_gaps(*tensor) ||
        (count == 0 && static_cast<double>(volume_of(tensor->shape)) >= kLarge)) {
      return true;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      if (is_large(real_part(tensor->dtype, tensor->at(i)))) return true;
    }
    return false;
  }
  if (const auto* integer = value.get_if<std::int64_t>()) {
    if (*integer > kModest) sizes *= static_cast<double>(*integer);
    return is_large(static_cast<double>(*integer));
  }
  // A tiny step or scale asks for as much as a large count does.
  const auto* real = value.get_if<double>();
  return real != nullptr && (is_large(*real) || (*real != 0 && std::fabs(*real) < 1e-12));
}

/// In a shape of many dimensions, the modest sizes count too.
bool is_large(const Call& call, double& sizes) {
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (!is_one_of(call.schema->parameters[i].name, {"size", "shape", "repeats"})) continue;
    double volume = 1;
    for_each<std::int64_t>(call.args[i], [&](std::int64_t size) {
      if (size > 1 && size <= kModest) volume *= static_cast<double>(size);
    });
    if (volume > kLarge) sizes *= volume;
  }
  return std::ranges::any_of(call.args, [&](const Value& value) { return is_large(value, sizes); });
}

}  // namespace

const Value* Call::find(std::string_view name) const {
  const auto index = schema->find(name);
  return index ? &args[*index] : nullptr;
}

Value* Call::find(std::string_view name) {
  return const_cast<Value*>(std::as_const(*this).find(name));
}

bool Call::is_sound() const {
  const auto fits = [](const Parameter& parameter, const Value& value) {
    // A number may stand for a tensor.
    return parameter.type.kind == Type::Kind::Tensor || parameter.type.holds(value) ||
           parameter.default_value == value;
  };
  return std::ranges::equal(schema->parameters, args, fits) &&
         !any_tensor(args, std::not_fn(&Tensor::is_sound));
}

const Tensor* Call::find_tensor(std::string_view name) const {
  const Value* argument = find(name);
  return argument != nullptr ? argument->get_if<Tensor>() : nullptr;
}

const Tensor* Case::find_tensor(std::string_view name) const {
  if (inputs.empty()) return last().find_tensor(name);
  const auto found = std::ranges::find(inputs, name, &Input::name);
  return found != inputs.end() ? &found->tensor : nullptr;
}

bool Case::is_sound() const {
  bool holds = !calls.empty() && calls.size() <= kMaxCalls;
  const auto precede = [&](const auto& holder, std::int64_t end) {
    for_each<TensorRef>(holder, [&](TensorRef ref) {
      holds = holds && ref.index >= 0 &&
              (ref.is_input() ? ref.index < std::ssize(inputs) : ref.call >= 0 && ref.call < end);
    });
  };
  for (std::int64_t i = 0; i < std::ssize(calls); ++i) precede(calls[i], i);
  if (!returns.empty()) precede(*this, std::ssize(calls));
  return holds;
}

EdgeClass edge_class(const Tensor& tensor) {
  if (tensor.numel() == 0) return EdgeClass::Empty;
  if (tensor.shape.empty()) return EdgeClass::ZeroDim;
  return tensor.is_plain() ? EdgeClass::Ordinary : EdgeClass::Strided;
}

bool has_large_argument(const Call& call) {
  double sizes = 1;
  if (is_large(call, sizes)) return true;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const auto* shape = call.args[i].get_if<Tensor>();
    if (shape == nullptr || !call.schema->parameters[i].name.ends_with("size")) continue;
    for (std::int64_t at = 0; at < shape->numel(); ++at) {
      sizes *= std::max(1.0, real_part(shape->dtype, shape->at(at)));
    }
  }
  // Broadcasting and products multiply the elements of two tensors, and counts multiply one's.
  std::array<double, 2> largest = {1, 1};
  for_each_tensor(call.args, [&](const Tensor& tensor) {
    largest[1] = std::max(largest[1], static_cast<double>(tensor.numel()));
    if (largest[1] > largest[0]) std::swap(largest[0], largest[1]);
  });
  return largest[0] * std::max(largest[1], sizes) >= kManyElements;
}

bool has_short_list(const Call& call) {
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    const auto* list = call.args[i].get_if<List>();
    const bool is_short = list != nullptr && std::ssize(*list) < parameter.type.length;
    if (is_short && !names_dims(parameter) && parameter.default_value != call.args[i]) {
      return true;
    }
  }
  return false;
}

bool writes_under_autograd(const Call& call) {
  return call.schema->writes() && any_tensor(call.args, &Tensor::requires_grad);
}

void replace_dtype(Call& call, DType from, DType to) {
  convert_tensors(call.args, from, to);
  std::ranges::replace(call.args, Value(from), Value(to));
}

bool has_large_argument(const Case& test_case) {
  if (!test_case.is_program()) return has_large_argument(test_case.last());
  // Any call may get any input, or what an earlier call has made larger.
  double sizes = 1;
  double largest = 1;
  for (const Input& input : test_case.inputs) {
    if (is_large(input.tensor, sizes)) return true;
    largest = std::max(largest, static_cast<double>(input.tensor.numel()));
  }
  for (const Call& call : test_case.calls) {
    if (is_large(call, sizes)) return true;
  }
  return largest * std::max(largest, sizes) >= kManyElements;
}

void replace_dtype(Case& test_case, DType from, DType to) {
  for (auto& [name, tensor] : test_case.inputs)
    tensor = tensor.dtype == from ? with_dtype(tensor, to) : tensor;
  for (Call& call : test_case.calls) replace_dtype(call, from, to);
}

}  // namespace atenfuzz
