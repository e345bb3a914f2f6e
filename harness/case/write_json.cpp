#include "harness/case/write_json.hpp"

#include <algorithm>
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

Json elements(const Tensor& tensor, std::int64_t count) {
  Json data = Json::array();
  for (std::int64_t i = 0; i < count; ++i) data.push_back(to_json(tensor.dtype, tensor.at(i)));
  return data;
}

Json tensor_to_json(const Tensor& tensor) {
  Json json = {{"dtype", name(tensor.dtype)}, {"shape", tensor.shape}};
  if (!tensor.is_zeros() && tensor.alias.empty()) json["data"] = elements(tensor, tensor.numel());
  if (tensor.strides) json["strides"] = *tensor.strides;
  if (tensor.offset != 0) json["offset"] = tensor.offset;
  if (tensor.origin == Origin::NumPy) json["origin"] = "numpy";
  if (tensor.requires_grad) json["requires_grad"] = true;
  if (tensor.conj) json["conj"] = true;
  if (tensor.neg) json["neg"] = true;
  if (!tensor.alias.empty()) json["alias"] = tensor.alias;
  return json;
}

Json output_to_json(const Value& output) {
  const auto* tensor = output.get_if<Tensor>();
  if (tensor == nullptr) return to_json(output);
  Json json = {{"dtype", name(tensor->dtype)},
               {"shape", tensor->shape},
               {"data", elements(*tensor, std::min(tensor->numel(), kMaxReportedElements))}};
  if (tensor->numel() > kMaxReportedElements) json["truncated"] = true;
  return json;
}

struct ValueWriter {
  Json operator()(None /*none*/) const { return nullptr; }
  Json operator()(bool value) const { return value; }
  Json operator()(std::int64_t value) const { return value; }
  Json operator()(double value) const { return real_to_json(value); }
  Json operator()(Complex value) const {
    return Json::array({real_to_json(value.real), real_to_json(value.imag)});
  }
  Json operator()(const std::string& value) const { return value; }
  Json operator()(DType dtype) const { return name(dtype); }
  Json operator()(const Tensor& tensor) const { return tensor_to_json(tensor); }
  Json operator()(const List& list) const {
    Json items = Json::array();
    for (const Value& item : list) items.push_back(to_json(item));
    return items;
  }
};

/// Stricter than `==`, which takes -0.0 for 0.0.
bool is_default(const Parameter& parameter, const Value& value) {
  if (!parameter.default_value || !(*parameter.default_value == value)) return false;
  return !value.is<double>() ||
         std::signbit(value.as<double>()) == std::signbit(parameter.default_value->as<double>());
}

}  // namespace

Json real_to_json(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

Json to_json(DType dtype, const Number& number) {
  if (dtype == DType::Bool) return number.integer != 0;
  if (dtype == DType::UInt64) return static_cast<std::uint64_t>(number.integer);
  if (is_integral(dtype)) return number.integer;
  const DType part = real_dtype(dtype);
  if (!is_complex(dtype)) return shortest(part, number.real);
  return Json::array({shortest(part, number.real), shortest(part, number.imag)});
}

Json to_json(const Value& value) {
  return std::visit(ValueWriter{}, static_cast<const Value::Variant&>(value));
}

Json to_json(const Case& test_case) {
  Json args = Json::object();
  for (std::size_t i = 0; i < test_case.args.size(); ++i) {
    const Parameter& parameter = test_case.schema->parameters[i];
    if (!is_default(parameter, test_case.args[i])) {
      args[parameter.name] = to_json(test_case.args[i]);
    }
  }
  return {{"op", test_case.schema->op}, {"args", std::move(args)}};
}

Json to_json(const Observation& outcome) {
  Json json;
  if (const auto& failure = outcome.failure) {
    json["outcome"] = kFailureKinds.at(static_cast<std::size_t>(failure->kind));
    if (!failure->type.empty()) json["error"] = failure->type;
    json["message"] = failure->message;
  } else {
    json = {{"outcome", "result"}, {"outputs", Json::array()}};
    for (const Value& output : outcome.outputs) json["outputs"].push_back(output_to_json(output));
  }
  if (!outcome.function.empty()) json["function"] = outcome.function;
  if (!outcome.warnings.empty()) json["warnings"] = outcome.warnings;
  return json;
}

}  // namespace atenfuzz
