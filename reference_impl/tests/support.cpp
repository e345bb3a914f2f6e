#include "reference_impl/tests/support.hpp"

#include <cmath>
#include <memory>
#include <sstream>
#include <stdexcept>

namespace atenfuzz::reference::testing {
namespace {

std::string type_of(const Value& value, const std::string& name) {
  if (const auto* items = value.get_if<Value::List>()) {
    const bool is_integers = name == "dim" || name == "dims" || name == "shape" || name == "size";
    if (is_integers) return "int[]";
    return (items->empty() ? "Tensor" : type_of(items->front(), name)) + "[]";
  }
  if (value.is<Tensor>()) return "Tensor";
  if (value.is<DType>()) return "ScalarType";
  if (value.is<std::string>()) return "str";
  if (name == "n" || name.starts_with("dim") || name.ends_with("_dim")) return "int";
  return name == "keepdim" || name == "stable" || name == "descending" ? "bool" : "Scalar";
}

void print_part(std::ostream& out, double part) {
  if (std::isnan(part)) {
    out << "nan";
  } else {
    out << (std::fabs(part) < 1e-12 ? 0 : part);
  }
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
    signature.parameters.push_back(
        {argument.name, type_of(argument.value, argument.name), argument.name == "out"});
    given.push_back(argument.value);
  }
  const Overload overload = find_overload(signature, Backend::Cpu);
  if (!overload) throw std::logic_error("no such overload of " + name);
  return overload(given, release);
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
