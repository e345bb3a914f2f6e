#include "harness/report/reproducer/signature.hpp"

#include <algorithm>
#include "harness/case/schema_text.hpp"

namespace atenfuzz::reproducer {
namespace {

bool is_real_word(const Json& value) { return value == "nan" || value == "inf" || value == "-inf"; }

std::string_view guess_word_type(const std::string& name, const Json& value) {
  if (name == "device") return "Device";
  if (name == "layout") return "Layout";
  if (name == "memory_format") return "MemoryFormat";
  if (is_real_word(value)) return "Scalar";
  return reference::dtype_named(value.get<std::string>()) ? "ScalarType" : "str";
}

std::string_view guess_list_type(const std::string& op, const std::string& name,
                                 const Json& items) {
  const auto any = [&](auto test) { return std::ranges::any_of(items, test); };
  if (any(&Json::is_null) || (name == "indices" && contains_any(op, {"index"}))) return "Tensor?[]";
  if (any(&Json::is_object)) return "Tensor[]";
  if (matches_any_glob(name, "addends range scale_factor*")) return "float[]";
  const bool is_scalars = contains_any(lower_case(op), {"scalarlist", "scalararray"}) &&
                          is_one_of(name, {"exponent", "scalars", "spacing", "weight"});
  if (is_scalars) return "Scalar[]";
  if (items.empty()) {
    const bool is_tensors = matches_any_glob(name, "self out out? tensor* params grads matrices") ||
                            contains_any(op, {"::_foreach_", "::_fused_"});
    return is_tensors ? "Tensor[]" : "int[]";
  }
  if (any(&Json::is_boolean)) return "bool[]";
  if (any(&Json::is_number_integer)) return "int[]";
  return items.size() == 2 ? "Scalar" : "float[]";  // [re, im]
}

Type guess_type(const std::string& op, const std::string& name, const Json& value) {
  const bool takes_numbers = takes_numbers_as_tensors({.op = op, .name = split_name(op).name}) &&
                             !contains_any(op, {".Scalar"}) && is_one_of(name, {"self", "other"});
  if (value.is_object() || takes_numbers) return Type::parse("Tensor");
  if (value.is_null()) return Type::parse("Scalar?");
  if (value.is_array()) return Type::parse(guess_list_type(op, name, value));
  if (value.is_string()) return Type::parse(guess_word_type(name, value));
  return Type::parse(name == "generator" ? "Generator" : "Scalar");
}

bool is_in_place(const std::string& op) {
  return out_of_place_name(split_name(op).name) != split_name(op).name;
}

}  // namespace

const Parameter* Signature::find(std::string_view name) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

OverloadName split_name(std::string_view op) {
  OverloadName parts{.space = "aten"};
  if (const std::size_t colons = op.find("::"); colons != std::string_view::npos) {
    parts.space = op.substr(0, colons);
    op.remove_prefix(colons + 2);
  }
  parts.name = op.substr(0, op.find('.'));
  parts.overload = op.substr(std::min(op.size(), parts.name.size() + 1));
  return parts;
}

Signature guess_signature(const Field& stored_case) {
  const std::string& op = stored_case["op"].text();
  stored_case["args"].require_object();
  const Json& args = stored_case["args"].json();
  Signature signature;
  // Arguments are stored in the schema's order, and none before `self` has a default.
  bool is_up_to_self = args.contains("self");
  for (const auto& [name, value] : args.items()) {
    const bool is_first = signature.parameters.empty();
    const bool is_out = matches_any_glob(name, "out out[0-9]") && !contains_any(op, {"backward"});
    signature.parameters.push_back(
        {.name = name,
         .type = guess_type(op, name, value),
         .keyword_only = !is_up_to_self && (!is_first || is_out || !value.is_object()),
         .written = is_out || (is_first && is_in_place(op))});
    is_up_to_self = is_up_to_self && name != "self";
  }
  return signature;
}

std::optional<Signature> parse_signature(std::string_view schema, const Field& stored_case) {
  std::optional<Schema> parsed = parse_schema(schema, stored_case["op"].text());
  if (!parsed) return std::nullopt;
  Signature signature{std::move(parsed->parameters), std::move(parsed->returns)};
  for (const Parameter& guess : guess_signature(stored_case).parameters) {
    const auto declared = std::ranges::find(signature.parameters, guess.name, &Parameter::name);
    if (declared == signature.parameters.end()) return std::nullopt;
    // Old schemas call dtypes integers, and do not say that an operator on lists writes.
    if (stored_case["args"][guess.name].json().is_string() &&
        declared->type.kind == Type::Kind::Int) {
      declared->type = guess.type;
    }
    if (guess.written && !guess.keyword_only && guess.type.list) declared->written = true;
  }
  return signature;
}

}  // namespace atenfuzz::reproducer
