#include "reference_impl/tests/support.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "reference_impl/tests/agreement.hpp"

namespace atenfuzz::reference::testing {
namespace {

/// The types that a parameter may have if it takes the value.
std::vector<std::string> types_of(const Value& value) {
  if (const auto* items = value.get_if<Value::List>()) {
    if (items->empty()) return {"Tensor[]", "int[]", "Scalar[]", "float[]", "bool[]"};
    if (std::ranges::any_of(*items, &Value::is<None>)) return {"Tensor?[]"};
    std::vector<std::string> types = types_of(items->front());
    for (std::string& type : types) type += "[]";
    return types;
  }
  if (value.is<Tensor>()) return {"Tensor"};
  if (value.is<DType>()) return {"ScalarType"};
  if (value.is<std::string>()) return {"str", "MemoryFormat", "Layout", "Device"};
  if (value.is<bool>()) return {"bool", "Scalar"};
  if (value.is<std::int64_t>()) return {"int", "Scalar", "Generator"};
  return {"float", "Scalar"};
}

/// Tries types for the parameters from `first` on, until the reference has the overload.
bool resolve_types(Signature& signature, std::span<const Value> arguments, std::size_t first = 0) {
  if (first == arguments.size()) return static_cast<bool>(find_overload(signature, Backend::Cpu));
  for (const std::string& type : types_of(arguments[first])) {
    signature.parameters[first].type = type;
    if (resolve_types(signature, arguments, first + 1)) return true;
  }
  return false;
}

void print_part(std::ostream& out, double part) {
  if (std::isnan(part)) {
    out << "nan";
  } else {
    out << (std::fabs(part) < 1e-12 ? 0 : part);
  }
}

using Check = decltype(Outputs::check);

/// A check runs on the host after its call has ended, so the CUDA backend's must not read the GPU.
Check both_checks(const std::string& name, const Check& of_cpu, const Check& of_gpu) {
  return [=](std::span<const Tensor> actual) {
    auto violation = of_cpu(actual);
    if (violation.has_value() != of_gpu(actual).has_value()) {
      throw std::logic_error("the backends' checks differ on " + name);
    }
    return violation;
  };
}

}  // namespace

Tensor tensor(DType dtype, const Shape& shape, const Values& values) {
  const auto storage = std::make_shared<std::vector<std::byte>>(numel(shape) * item_size(dtype));
  const DType part = real_dtype(dtype);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t whole = is_integral(dtype) ? static_cast<std::int64_t>(values[i]) : 0;
    store(part, &storage->at(i * item_size(part)), {whole, values[i], 0});
  }
  return {dtype, shape, contiguous_strides(shape), {storage, storage->data()}};
}

Tensor floats(const Shape& shape, const Values& values) {
  return tensor(DType::Float32, shape, values);
}

Tensor longs(const Shape& shape, const Values& values) {
  return tensor(DType::Int64, shape, values);
}

Value integer(std::int64_t value) { return value; }

Value integers(std::initializer_list<std::int64_t> values) {
  return Value::List(values.begin(), values.end());
}

Value list(std::initializer_list<Value> items) { return Value::List(items); }

Answer call(const std::string& name, const std::vector<Named>& arguments, Release release) {
  Signature signature{name, {}};
  std::vector<Value> given;
  for (const Named& argument : arguments) {
    if (argument.value.is<None>()) continue;
    signature.parameters.push_back({argument.name, {}, argument.name == "out"});
    given.push_back(argument.value);
  }
  if (!resolve_types(signature, given)) throw std::logic_error("no such overload of " + name);
  return call_backends(signature, given, release);
}

Answer call_backends(const Signature& signature, std::span<const Value> arguments,
                     Release release) {
  static const bool has_gpu = !why_unavailable(Backend::Cuda);
  Answer answer = find_overload(signature, Backend::Cpu)(arguments, release);
  if (!has_gpu) return answer;
  const Answer on_gpu = find_overload(signature, Backend::Cuda)(arguments, release);
  if (const auto what = disagreement(answer, on_gpu)) {
    throw std::logic_error("the backends differ on " + signature.name + ", in " + *what);
  }
  if (auto* computed = std::get_if<Outputs>(&answer); computed != nullptr && computed->check) {
    computed->check = both_checks(signature.name, computed->check, std::get<Outputs>(on_gpu).check);
  }
  return answer;
}

Outputs outputs(const Answer& answer) {
  if (const auto* rejection = std::get_if<Rejection>(&answer)) {
    throw std::logic_error("rejected: " + std::string(rejection->rule));
  }
  return std::get<Outputs>(answer);
}

ExpectedTensor only(const Answer& answer) {
  const Outputs all = outputs(answer);
  if (all.tensors.size() != 1) throw std::logic_error("not exactly one output");
  return all.tensors[0];
}

std::string rule(const Answer& answer) { return std::string(std::get<Rejection>(answer).rule); }

Exemption exemption(const Answer& answer) { return std::get<Unspecified>(answer).exemption; }

Values values(const ExpectedTensor& expected) {
  Values all;
  for (const Expectation& element : expected.elements) {
    all.push_back(static_cast<double>(element.value.integer) + element.value.real);
    if (is_complex(expected.dtype)) all.push_back(element.value.imag);
  }
  return all;
}

std::string text(const ExpectedTensor& expected) {
  std::ostringstream out;
  out << name(expected.dtype) << '[';
  for (std::size_t dim = 0; dim < expected.shape.size(); ++dim) {
    out << (dim > 0 ? "," : "") << expected.shape[dim];
  }
  out << ']';
  for (const Expectation& element : expected.elements) {
    out << ' ';
    if (element.kind == Expectation::Kind::Unspecified) {
      out << exemptions()[static_cast<std::size_t>(element.exemption)].name;
    } else if (element.kind == Expectation::Kind::Checked) {
      out << '*';
    } else if (is_integral(expected.dtype)) {
      out << element.value.integer;
    } else {
      print_part(out, element.value.real);
      if (is_complex(expected.dtype)) print_part(out << ':', element.value.imag);
    }
  }
  return out.str();
}

std::string text(const Answer& answer) {
  std::string all;
  for (const ExpectedTensor& expected : outputs(answer).tensors) {
    all += (all.empty() ? "" : "; ") + text(expected);
  }
  return all;
}

bool allows(const Expectation& expectation, Complex actual) {
  if (expectation.kind == Expectation::Kind::Unspecified) return true;
  const Complex expected{expectation.value.real, expectation.value.imag};
  if (std::isnan(expected.real)) return std::isnan(actual.real);
  return actual == expected ||
         std::hypot(actual.real - expected.real, actual.imag - expected.imag) <= expectation.bound;
}

}  // namespace atenfuzz::reference::testing
