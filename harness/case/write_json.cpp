#include "harness/case/write_json.hpp"

#include <cmath>

namespace atenfuzz {
namespace {

Json shortest(DType dtype, double value) {
  if (dtype == DType::Float64 || !std::isfinite(value)) return real_to_json(value);
  constexpr int kFloat32Digits = 9;
  for (int digits = 1; digits <= kFloat32Digits; ++digits) {
    const double candidate = std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
    std::array<std::byte, sizeof(float)> stored{};
    store_real(dtype, stored.data(), candidate);
    if (load_real(dtype, stored.data()) == value) return candidate;
  }
  return value;
}

Json tensor_to_json(const Tensor& tensor) {
  Json json = {{"dtype", name(tensor.dtype)}, {"shape", tensor.shape}};
  if (!tensor.is_zeros() && tensor.alias.empty()) {
    Json& data = json["data"];
    for (std::int64_t i = 0; i < tensor.numel(); ++i)
      data.push_back(to_json(tensor.dtype, tensor.at(i)));
  }
  if (tensor.strides) json["strides"] = *tensor.strides;
  if (tensor.offset != 0) json["offset"] = tensor.offset;
  if (tensor.origin == Origin::NumPy) json["origin"] = "numpy";
  if (tensor.requires_grad) json["requires_grad"] = true;
  if (tensor.conj) json["conj"] = true;
  if (tensor.neg) json["neg"] = true;
  if (!tensor.alias.empty()) json["alias"] = tensor.alias;
  return json;
}

Json argument_to_json(const Value& value, const Case& program) {
  if (const auto* ref = value.get_if<TensorRef>()) {
    if (ref->is_input()) return {{"input", program.inputs[ref->index].name}};
    Json json = {{"result", ref->call}};
    const auto& returns = program.calls[ref->call].schema->returns;
    if (returns.size() != 1 || returns.front().type.list) json["output"] = ref->index;
    return json;
  }
  if (!value.is<List>()) return to_json(value);
  Json items = Json::array();
  for (const Value& item : value.as<List>()) items.push_back(argument_to_json(item, program));
  return items;
}

Json call_to_json(const Call& call, const Case& program, Defaults defaults) {
  Json args = Json::object();
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    if (defaults == Defaults::Written || !parameter.has_default(call.args[i])) {
      args[parameter.name] = argument_to_json(call.args[i], program);
    }
  }
  return {{"op", call.schema->op}, {"args", std::move(args)}};
}

}  // namespace

Json to_json(DType dtype, const Number& number) {
  if (dtype == DType::Bool) return number.integer != 0;
  if (dtype == DType::UInt64) return static_cast<std::uint64_t>(number.integer);
  if (is_integral(dtype)) return number.integer;
  const DType part = real_dtype(dtype);
  if (!is_complex(dtype)) return shortest(part, number.real);
  return Json::array({shortest(part, number.real), shortest(part, number.imag)});
}

Json to_json(const Value& value) {
  if (const auto* tensor = value.get_if<Tensor>()) return tensor_to_json(*tensor);
  if (const auto* text = value.get_if<std::string>()) return *text;
  if (const auto* dtype = value.get_if<DType>()) return name(*dtype);
  if (value.is<None>()) return nullptr;
  if (value.is<List>()) return argument_to_json(value, {});
  const Tensor number = as_zero_dim(value);
  return to_json(number.dtype, number.at(0));
}

Json to_json(const Case& test_case, Defaults defaults) {
  if (!test_case.is_program()) return call_to_json(test_case.last(), test_case, defaults);
  Json json = {{"format", kProgramFormat}, {"inputs", Json::object()}};
  for (const auto& [name, tensor] : test_case.inputs) json["inputs"][name] = tensor_to_json(tensor);
  for (const Call& call : test_case.calls)
    json["calls"].push_back(call_to_json(call, test_case, defaults));
  for (const TensorRef ref : test_case.returns)
    json["returns"].push_back(argument_to_json(ref, test_case));
  return json;
}

}  // namespace atenfuzz
