#include "harness/report/reproducer/python_calls.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/case/storage.hpp"
#include "harness/case/write_json.hpp"
#include "harness/report/reproducer/literals.hpp"
#include "harness/report/reproducer/source_text.hpp"

namespace atenfuzz::reproducer {
namespace {

std::string python_literal(const Json& number) {
  if (number.is_boolean()) return number == true ? "True" : "False";
  if (number.is_string()) return fmt::format("float({})", compact(number));
  if (!number.is_array()) return compact(number);
  return fmt::format("complex({}, {})", python_literal(number[0]), python_literal(number[1]));
}

/// The elements from `next` on, in lists nested as the dimensions from `dim` on are.
std::string nested_lists(const Tensor& tensor, std::size_t dim, std::int64_t& next) {
  if (dim == tensor.shape.size()) return python_number(tensor.dtype, tensor.at(next++));
  std::vector<std::string> items(tensor.shape[dim]);
  for (std::string& item : items) item = nested_lists(tensor, dim + 1, next);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

bool is_all_ones(const Tensor& tensor) {
  Tensor ones = tensor;
  for (std::int64_t i = 0; i < ones.numel(); ++i) ones.set(i, number_of(ones.dtype, 1));
  return is_computed(tensor.dtype) && ones.data == tensor.data;
}

/// The function that fills a tensor with its values, or nothing if they must be listed.
std::string_view filler_of(const Tensor& tensor) {
  if (tensor.numel() == 0) return "empty";
  if (tensor.rank() == 0) return "";
  if (tensor.is_zeros()) return "zeros";
  return is_all_ones(tensor) ? "ones" : "";
}

std::string attribute(const std::string& object, std::string_view name) {
  if (is_python_name(name)) return fmt::format("{}.{}", object, name);
  return fmt::format("getattr({}, {})", object, python_string(name));
}

std::string python_json(const Json& value) {
  if (value.is_null()) return "None";
  if (value.is_string()) return python_string(value.get<std::string>());
  if (!value.is_structured()) return python_literal(value);
  std::vector<std::string> items;
  for (const auto& [name, item] : value.items()) {
    items.push_back((value.is_object() ? python_string(name) + ": " : "") + python_json(item));
  }
  return fmt::format(fmt::runtime(value.is_object() ? "{{{}}}" : "[{}]"), fmt::join(items, ", "));
}

}  // namespace

std::string python_number(DType dtype, const Number& number) {
  return python_literal(to_json(dtype, number));
}

std::string python_tuple(const Shape& sizes) {
  return fmt::format("({}{})", fmt::join(sizes, ", "), sizes.size() == 1 ? "," : "");
}

PythonCalls::PythonCalls(const Claim& claim)
    : is_public_(claim.style != Style::Operator),
      release_(claim.release),
      is_guarded_(claim.is_guarded()),
      needs_python_(claim.needs_python() && !claim.defines_function()) {}

std::string PythonCalls::tensor(const Tensor& tensor, const std::string& device) const {
  if (!is_raw(tensor.dtype)) return new_tensor(tensor, device);
  return fmt::format("{}.view(torch.{})", new_tensor(as_bits(tensor), device), name(tensor.dtype));
}

std::string PythonCalls::new_tensor(const Tensor& tensor, const std::string& device) const {
  const std::string_view filler = filler_of(tensor);
  std::int64_t next = 0;
  std::string contents =
      filler.empty() ? nested_lists(tensor, 0, next) : python_tuple(tensor.shape);
  if (tensor.origin == Origin::NumPy && device == "cpu") {
    const std::string array =
        fmt::format("np.{}({}, dtype={}{})", filler.empty() ? "array" : filler, contents,
                    tensor.dtype == DType::Bool ? "" : "np.", name(tensor.dtype));
    return fmt::format("torch.from_numpy({})",
                       is_guarded_ ? "guarded_array(" + array + ')' : array);
  }
  if (!filler.empty()) contents = fmt::to_string(fmt::join(tensor.shape, ", "));
  const bool is_implied =
      tensor.dtype == DType::Float32 ||
      (filler.empty() && (tensor.dtype == DType::Int64 || tensor.dtype == DType::Bool));
  if (!is_implied) contents += fmt::format(", dtype=torch.{}", name(tensor.dtype));
  if (device != "cpu") contents += ", device=" + python_string(device);
  return fmt::format("torch.{}({})", filler.empty() ? "tensor" : filler, contents);
}

std::string PythonCalls::huge_storage(std::size_t bytes, DType dtype,
                                      const std::string& device) const {
  if (device == "cpu" && !is_guarded_ && release_ >= Release{1, 10, 0}) {
    return fmt::format("reserved({}, torch.{})", bytes, name(dtype));
  }
  return fmt::format("torch.empty({}, dtype=torch.{}{})", bytes / item_size(dtype), name(dtype),
                     device == "cpu" ? "" : ", device=" + python_string(device));
}

std::string PythonCalls::view(const Tensor& tensor, const ScriptCall& call) const {
  const std::string layout =
      fmt::format("{}, {}", python_tuple(tensor.shape), python_tuple(tensor.actual_strides()));
  const std::string& device = call.device;
  if (!tensor.alias.empty()) {
    const Argument& owner = *call.find(tensor.alias);
    const auto& owners = owner.value->as<Tensor>();
    if (owners.dtype == tensor.dtype && !owners.conj && !owners.neg && !owners.requires_grad) {
      return fmt::format("{}.as_strided({}, {})", owner.variable, layout, tensor.offset);
    }
    return fmt::format("{}.set_({}.{}storage(), {}, {})",
                       this->tensor(Tensor::zeros(tensor.dtype, {0}), device), owner.variable,
                       release_.major < 2 ? "" : "untyped_", tensor.offset, layout);
  }
  if (has_huge_gaps(tensor)) {
    const Tensor elements =
        is_raw(tensor.dtype) ? as_bits(stored_elements(tensor)) : stored_elements(tensor);
    return fmt::format(
        "{}.as_strided({}, {}).copy_({}){}",
        huge_storage(storage_bytes(tensor), elements.dtype, device), layout, tensor.offset,
        this->tensor(elements, device),
        is_raw(tensor.dtype) ? fmt::format(".view(torch.{})", name(tensor.dtype)) : "");
  }
  Tensor storage = storage_of(tensor);
  if (!tensor.strides && tensor.offset == 0 &&
      (tensor.origin == Origin::Torch || device == "cpu")) {
    storage.shape = tensor.shape;
    return this->tensor(storage, device);
  }
  const auto scattered = as_scattered(storage);
  if (scattered) std::ranges::fill(storage.data, std::byte{0});
  std::string flat = this->tensor(storage, device);
  if (scattered) {
    flat += fmt::format(".index_put_([{}], {})", this->tensor(scattered->second, device),
                        this->tensor(scattered->first, device));
  }
  return fmt::format("{}.as_strided({}{})", flat, layout,
                     tensor.offset == 0 ? "" : fmt::format(", {}", tensor.offset));
}

std::string PythonCalls::value(const Value& value, const Type& type, const ScriptCall& call) const {
  if (value.is<None>()) return "None";
  if (value.is<DType>()) return fmt::format("torch.{}", name(value.as<DType>()));
  if (const auto* list = value.get_if<List>()) {
    std::vector<std::string> items;
    for (const Value& item : *list) items.push_back(this->value(item, type, call));
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
  if (const auto* tensor = value.get_if<Tensor>()) {
    std::string made = view(*tensor, call);
    if (call.route == ScriptCall::Route::FakeTensors && tensor->alias.empty()) {
      made = fmt::format("fake_mode.from_tensor({})", made);
    }
    if (tensor->conj) made += ".conj()";
    if (tensor->neg) made = fmt::format("torch._neg_view({})", made);
    return tensor->requires_grad ? made + ".requires_grad_()" : made;
  }
  if (const auto* text = value.get_if<std::string>()) {
    if (type.kind == Type::Kind::Device) {
      return fmt::format("torch.device({})", python_string(call.device_for(*text)));
    }
    const bool is_name = type.kind == Type::Kind::Layout || type.kind == Type::Kind::MemoryFormat;
    return is_name ? attribute("torch", *text) : python_string(*text);
  }
  std::string number = python_literal(to_json(value));
  if (type.kind != Type::Kind::Generator) return number;
  // A meta kernel draws nothing, and has no generator of its own.
  const std::string& device = call.device == "meta" ? call.targets_device : call.device;
  if (device == "cpu") return fmt::format("torch.Generator().manual_seed({})", number);
  return fmt::format("{}({}).manual_seed({})",
                     device.starts_with("cuda") ? "torch.Generator" : "generator_on",
                     python_string(device), number);
}

std::string PythonCalls::earlier_calls(const ScriptCall& last) const {
  std::string lines;
  for (std::size_t i = 1; i < last.earlier.size(); ++i)
    lines += statements(last.earlier[i], result_variable(last, i - 1));
  return lines;
}

std::string PythonCalls::definitions(const ScriptCall& call) const {
  std::string lines = call.earlier.empty() ? "" : definitions(call.earlier.front());
  for (const Argument* argument : call.definitions()) {
    lines += fmt::format("{} = {}\n", argument->variable,
                         value(*argument->value, argument->parameter.type, call));
  }
  if (names_callee(call)) lines += fmt::format("{}function = {}\n", call.prefix, callee(call));
  return lines;
}

bool PythonCalls::names_callee(const ScriptCall& call) const {
  if (call.route == ScriptCall::Route::Peer || call.op.empty()) return false;
  return call.route == ScriptCall::Route::Decomposition ||
         (needs_python_ && split_name(call.op).space != "aten" && !call.is_earlier);
}

std::string PythonCalls::callee(const ScriptCall& call) const {
  const auto [space, name, overload] = split_name(call.op);
  std::string op = attribute(attribute("torch.ops", space), name);
  // Older releases choose the overload by the arguments.
  if (release_ >= Release{1, 12, 0}) op = attribute(op, overload.empty() ? "default" : overload);
  if (call.route != ScriptCall::Route::Decomposition) return op;
  if (call.function == "inductor")
    return fmt::format("torch._inductor.decomposition.decompositions[{}]", op);
  return call.function.empty() ? fmt::format("decompositions[{}]", op)
                               : fmt::format("decompositions.get({}) or {}", op, call.function);
}

std::string PythonCalls::argument_list(const ScriptCall& call) const {
  // A Python function's parameters need not have the schema's names, or its defaults.
  const bool by_position = call.route == ScriptCall::Route::Decomposition;
  std::vector<std::string> passed;
  std::vector<std::string> skipped;
  for (const auto& [parameter, given, variable, is_shared] : call.arguments) {
    const bool is_positional = !parameter.keyword_only && (by_position || !parameter.default_value);
    if (!given) {
      skipped.push_back(value(parameter.default_value.value_or(None{}), parameter.type, call));
      continue;
    }
    const std::string text = variable.empty() ? value(*given, parameter.type, call) : variable;
    if (is_positional) {
      passed.insert(passed.end(), skipped.begin(), skipped.end());
      skipped.clear();
      passed.push_back(text);
    } else if (is_python_name(parameter.name)) {
      passed.push_back(fmt::format("{}={}", parameter.name, text));
    } else {
      passed.push_back(fmt::format("**{{{}: {}}}", python_string(parameter.name), text));
    }
  }
  return fmt::to_string(fmt::join(passed, ", "));
}

std::string PythonCalls::expression(const ScriptCall& call) const {
  if (is_public_) return public_expression(call);
  return fmt::format("{}({})", names_callee(call) ? call.prefix + "function" : callee(call),
                     argument_list(call));
}

std::string PythonCalls::function(const ScriptCall& last,
                                  const std::vector<std::string>& parameters) const {
  std::string body;
  for (std::size_t i = 1; i < last.earlier.size(); ++i)
    body += fmt::format("{} = {}\n", result_variable(last, i - 1), expression(last.earlier[i]));
  const std::string call = expression(last);
  if (!last.returned.empty()) {
    body += fmt::format("result = {}\nreturn [{}]\n", call, fmt::join(last.returned, ", "));
  } else if (last.returns.empty()) {
    body += call + "\nreturn []\n";
  } else {
    const bool is_one = last.returns.size() == 1 && !last.returns.front().type.list;
    body += fmt::format(fmt::runtime(is_one ? "return [{}]\n" : "return leaves({})\n"), call);
  }
  return fmt::format("def f({}):\n{}\n\n", fmt::join(parameters, ", "), indented(body, 4));
}

std::string PythonCalls::gradcheck(const ScriptCall& call) const {
  const std::vector<Script::Input> inputs = call.inputs();
  return fmt::format("torch.autograd.gradcheck(lambda {0}: {1}, [{0}])\n", listed(inputs),
                     expression(call));
}

std::string PythonCalls::statements(const ScriptCall& call, std::string_view result) const {
  const std::string kept = result.empty() ? "" : fmt::format("{} = ", result);
  if (call.route == ScriptCall::Route::Peer) {
    return fmt::format("{}ask_peer({}, {})\n", kept, python_string(call.command),
                       python_json(call.request));
  }
  std::string lines = kept + expression(call) + '\n';
  if (call.route == ScriptCall::Route::FakeTensors)
    lines = "with fake_mode:\n" + indented(lines, 4);
  lines = python_synchronized(call, lines);
  return call.is_random ? "torch.manual_seed(1)\n" + lines : lines;
}

std::string python_synchronized(const ScriptCall& call, const std::string& lines) {
  if (!call.is_on_accelerator()) return lines;
  return fmt::format("with synchronized({}):\n{}", python_string(call.device), indented(lines, 4));
}

std::string python_output(const ScriptCall& call, const std::string& result, std::size_t index) {
  if (call.route == ScriptCall::Route::Peer) return fmt::format("{}[{}]", result, index);
  const std::vector<Script::Input> written = call.written();
  if (index < written.size()) return written[index].variable;
  index += std::ranges::count_if(call.returns, &Parameter::written) - written.size();
  return python_return_value(call, result, index);
}

}  // namespace atenfuzz::reproducer
