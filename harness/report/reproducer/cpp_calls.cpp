#include "harness/report/reproducer/cpp_calls.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "harness/case/storage.hpp"
#include "harness/case/write_json.hpp"
#include "harness/execute/libtorch/dtype_codes.hpp"
#include "harness/report/reproducer/literals.hpp"
#include "harness/report/reproducer/source_text.hpp"

namespace atenfuzz::reproducer {
namespace {

using Kind = Type::Kind;

/// In the order of `kLayouts` and `kMemoryFormats`.
constexpr std::array<std::string_view, kLayouts.size()> kCppLayouts = {
    "Strided", "Sparse", "SparseCsr", "Mkldnn", "SparseCsc", "SparseBsr", "SparseBsc", "Jagged"};
constexpr std::array<std::string_view, kMemoryFormats.size()> kCppMemoryFormats = {
    "Contiguous", "Preserve", "ChannelsLast", "ChannelsLast3d"};

std::string cpp_literal(const Json& number) {
  if (number == "nan") return "NAN";
  if (number.is_string()) return number == "inf" ? "INFINITY" : "-INFINITY";
  if (number.is_array()) {
    return fmt::format("c10::complex<double>({}, {})", cpp_literal(number[0]),
                       cpp_literal(number[1]));
  }
  const std::string digits = compact(number);
  return digits == std::to_string(INT64_MIN) ? "INT64_MIN" : digits;
}

std::string cpp_view(const Tensor& tensor, const ScriptCall& call) {
  const std::string layout =
      fmt::format("{}, {}", cpp_sizes(tensor.shape), cpp_sizes(tensor.actual_strides()));
  if (!tensor.alias.empty()) {
    const std::string& owner = call.find(tensor.alias)->variable;
    return fmt::format("at::empty({{0}}, {0}.options().dtype({1})).set_({0}.storage(), {2}, {3})",
                       owner, cpp_dtype(tensor.dtype), tensor.offset, layout);
  }
  if (has_huge_gaps(tensor)) {
    const std::size_t count = storage_bytes(tensor) / item_size(tensor.dtype);
    const std::string flat =
        call.device == "cpu"
            ? fmt::format("reserved({}, {})", count, cpp_dtype(tensor.dtype))
            : fmt::format("at::empty({{{}}}, at::device(at::Device({})).dtype({}))", count,
                          cpp_string(call.device), cpp_dtype(tensor.dtype));
    return fmt::format("{}.as_strided({}, {}).copy_({})", flat, layout, tensor.offset,
                       cpp_tensor(stored_elements(tensor)));
  }
  Tensor storage = storage_of(tensor);
  const bool is_new = !tensor.strides && tensor.offset == 0 && tensor.origin == Origin::Torch;
  if (is_new) storage.shape = tensor.shape;
  const auto scattered = is_new ? std::nullopt : as_scattered(storage);
  if (scattered) std::ranges::fill(storage.data, std::byte{0});
  std::string made = cpp_tensor(storage);
  if (scattered) {
    made += fmt::format(".index_put_({{{}}}, {})", cpp_tensor(scattered->second),
                        cpp_tensor(scattered->first));
  }
  if (call.device != "cpu") {
    made += fmt::format(".to(at::Device({}))", cpp_string(call.device));
  } else if (tensor.origin == Origin::NumPy) {
    made = fmt::format("from_numpy({})", made);
  }
  return is_new ? made : fmt::format("{}.as_strided({}, {})", made, layout, tensor.offset);
}

std::string cpp_word(const std::string& word, Kind kind, const ScriptCall& call) {
  const auto position_in = [&](const auto& names) {
    return std::ranges::find(names, word) - names.begin();
  };
  switch (kind) {
    case Kind::Device: return fmt::format("at::Device({})", cpp_string(call.device_for(word)));
    case Kind::Layout: return fmt::format("at::Layout::{}", kCppLayouts.at(position_in(kLayouts)));
    case Kind::MemoryFormat:
      return fmt::format("at::MemoryFormat::{}", kCppMemoryFormats.at(position_in(kMemoryFormats)));
    default: return fmt::format("std::string({}, {})", cpp_string(word), word.size());
  }
}

std::string cpp_value(const Value& value, const Type& type, const ScriptCall& call) {
  if (value.is<None>()) return "c10::nullopt";
  if (value.is<DType>()) return cpp_dtype(value.as<DType>());
  if (value.is<std::string>()) return cpp_word(value.as<std::string>(), type.kind, call);
  if (const auto* list = value.get_if<List>()) {
    std::vector<std::string> items;
    for (const Value& item : *list) items.push_back(cpp_value(item, type, call));
    return fmt::format("{}{{{}}}", cpp_list_type(type), fmt::join(items, ", "));
  }
  if (const auto* tensor = value.get_if<Tensor>()) {
    return fmt::format("{}{}{}{}", cpp_view(*tensor, call), tensor->conj ? ".conj()" : "",
                       tensor->neg ? "._neg_view()" : "",
                       tensor->requires_grad ? ".requires_grad_()" : "");
  }
  std::string number = cpp_literal(to_json(value));
  if (type.kind == Kind::Tensor) {
    return fmt::format("at::native::wrapped_scalar_tensor({})", number);
  }
  if (type.kind != Kind::Generator) return number;
  if (call.device == "cpu") return fmt::format("at::detail::createCPUGenerator({})", number);
  return fmt::format("generator_on(at::Device({}), {})", cpp_string(call.device), number);
}

}  // namespace

std::string_view cpp_list_type(const Type& type) {
  switch (type.kind) {
    case Kind::Tensor:
      return type.optional_items ? "c10::List<c10::optional<at::Tensor>>"
                                 : "std::vector<at::Tensor>";
    case Kind::Scalar: return "std::vector<at::Scalar>";
    case Kind::Float: return "std::vector<double>";
    case Kind::Bool: return "c10::List<bool>";
    case Kind::String: return "std::vector<std::string>";
    default: return "std::vector<int64_t>";
  }
}

std::string cpp_number(DType dtype, const Number& number) {
  return cpp_literal(to_json(dtype, number));
}

std::string cpp_sizes(const Shape& sizes) { return fmt::format("{{{}}}", fmt::join(sizes, ", ")); }

std::string cpp_dtype(DType dtype) {
  const char* member = kScalarTypes.at(static_cast<std::size_t>(dtype));
  return fmt::format("at::{}{}", is_computed(dtype) ? "k" : "ScalarType::", member);
}

std::string cpp_tensor(const Tensor& tensor) {
  if (is_raw(tensor.dtype)) {
    return fmt::format("{}.view({})", cpp_tensor(as_bits(tensor)), cpp_dtype(tensor.dtype));
  }
  if (tensor.is_zeros()) {
    return fmt::format("at::zeros({}, {})", cpp_sizes(tensor.shape), cpp_dtype(tensor.dtype));
  }
  const DType listed = is_integral(tensor.dtype) ? DType::Int64 : widest_of(tensor.dtype);
  std::vector<std::string> items;
  items.reserve(static_cast<std::size_t>(tensor.numel()));
  for (std::int64_t i = 0; i < tensor.numel(); ++i) {
    items.push_back(cpp_number(listed == DType::Int64 ? listed : tensor.dtype, tensor.at(i)));
  }
  const std::string_view inexact = is_complex(listed) ? "c10::complex<double>" : "double";
  std::string made =
      fmt::format("at::tensor(std::vector<{}>{{{}}})", listed == DType::Int64 ? "int64_t" : inexact,
                  fmt::join(items, ", "));
  if (tensor.rank() != 1) made += fmt::format(".resize_({})", cpp_sizes(tensor.shape));
  return listed == tensor.dtype ? made : fmt::format("{}.to({})", made, cpp_dtype(tensor.dtype));
}

std::string cpp_earlier_calls(const ScriptCall& last) {
  std::string lines;
  for (std::size_t i = 1; i < last.earlier.size(); ++i)
    lines += cpp_statements(last.earlier[i], result_variable(last, i - 1));
  return lines;
}

std::string cpp_definitions(const ScriptCall& call) {
  std::string lines = call.earlier.empty() ? "" : cpp_definitions(call.earlier.front());
  for (std::size_t i = 1; i < call.earlier.size(); ++i)
    lines += fmt::format("std::vector<at::Tensor> {};\n", result_variable(call, i - 1));
  for (const Argument* argument : call.definitions()) {
    lines += fmt::format("auto {} = {};\n", argument->variable,
                         cpp_value(*argument->value, argument->parameter.type, call));
  }
  return lines;
}

std::string cpp_statements(const ScriptCall& call, std::string_view result) {
  std::vector<std::string> passed;
  for (const auto& [parameter, given, variable, is_shared] : call.arguments) {
    if (!given) continue;
    passed.push_back(
        fmt::format("{{{}, {}}}", cpp_string(parameter.name),
                    variable.empty() ? cpp_value(*given, parameter.type, call) : variable));
  }
  const auto [space, name, overload] = split_name(call.op);
  const std::string made = fmt::format("call({}, {}, {{{}}})", cpp_string(space + "::" + name),
                                       cpp_string(overload), fmt::join(passed, ", "));
  return fmt::format("{}{}{}{};\n", call.is_random ? "at::manual_seed(1);\n" : "", result,
                     result.empty() ? "" : " = ", cpp_synchronized(call, made));
}

std::string cpp_synchronized(const ScriptCall& call, const std::string& expression) {
  if (!call.is_on_accelerator()) return expression;
  return fmt::format("synchronized(at::Device({}), [&] {{ return {}; }})", cpp_string(call.device),
                     expression);
}

}  // namespace atenfuzz::reproducer
