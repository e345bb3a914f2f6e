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
  if (!value.is<List>()) {
    const Tensor number = as_zero_dim(value);
    return to_json(number.dtype, number.at(0));
  }
  Json items = Json::array();
  for (const Value& item : value.as<List>()) items.push_back(to_json(item));
  return items;
}

Json to_json(const Case& test_case) {
  Json args = Json::object();
  for (std::size_t i = 0; i < test_case.args.size(); ++i) {
    const Parameter& parameter = test_case.schema->parameters[i];
    if (!parameter.has_default(test_case.args[i])) {
      args[parameter.name] = to_json(test_case.args[i]);
    }
  }
  return {{"op", test_case.schema->op}, {"args", std::move(args)}};
}

}  // namespace atenfuzz
