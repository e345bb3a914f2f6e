#include "harness/report/reproducer/signature.hpp"

#include <algorithm>
#include <cstdlib>

namespace atenfuzz::reproducer {
namespace {

// ---- Guessing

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

// ---- Parsing

/// Splits at each `separator` that is outside brackets and quotes.
std::vector<std::string_view> split_outside_brackets(std::string_view text,
                                                     std::string_view separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') in_string = !in_string;
    if (in_string) {
      if (text[i] == '\\') ++i;
    } else if (text[i] == '(' || text[i] == '[') {
      ++depth;
    } else if (text[i] == ')' || text[i] == ']') {
      --depth;
    } else if (depth == 0 && i >= start && text.substr(i).starts_with(separator)) {
      parts.push_back(text.substr(start, i - start));
      start = i + separator.size();
    }
  }
  if (start < text.size()) parts.push_back(text.substr(start));
  return parts;
}

std::string_view inside(std::string_view text) {
  return text.size() < 2 ? std::string_view() : text.substr(1, text.size() - 2);
}

Value parse_default(std::string_view text, int length) {
  if (text == "True" || text == "False") return text == "True";
  if (text.starts_with('"')) return std::string(inside(text));
  if (text.starts_with('[')) {
    List items;
    for (const std::string_view item : split_outside_brackets(inside(text), ", ")) {
      items.push_back(item.starts_with('[') ? Value() : parse_default(item, 0));
    }
    return items;
  }
  if (text == "None") return None{};
  const std::string number(text);
  if (contains_any(text, {".", "e", "inf"})) return std::strtod(number.c_str(), nullptr);
  const Value integer = std::int64_t{std::strtoll(number.c_str(), nullptr, 10)};
  return length > 0 ? Value(List(length, integer)) : integer;
}

/// Reads `Tensor(a!)[] out` or `int[2] stride=1`.
Parameter parse_parameter(std::string_view text) {
  const std::string_view head = text.substr(0, text.find('='));
  const std::vector<std::string_view> words = split_outside_brackets(head, " ");
  if (words.empty()) return {};
  std::string type(words.front());
  Parameter parameter{.name = std::string(words.back()), .written = contains_any(type, {"!"})};
  if (const std::size_t open = type.find('('); open != std::string::npos) {
    type.erase(open, type.rfind(')') + 1 - open);
  }
  std::int64_t length = 0;
  if (const std::size_t open = type.find('['); open != std::string::npos) {
    length = std::clamp<std::int64_t>(std::strtoll(&type[open + 1], nullptr, 10), 0, kMaxRank);
    type.erase(open + 1, type.find(']', open) - open - 1);
  }
  parameter.type = Type::parse(type, static_cast<int>(length));
  if (head != text) {
    parameter.default_value = parse_default(text.substr(head.size() + 1), parameter.type.length);
  }
  return parameter;
}

std::vector<Parameter> parse_parameters(std::string_view text) {
  std::vector<Parameter> parameters;
  bool keyword_only = false;
  if (text.starts_with('(')) text = inside(text);
  for (const std::string_view part : split_outside_brackets(text, ", ")) {
    keyword_only = keyword_only || part == "*";
    if (part != "*") parameters.emplace_back(parse_parameter(part)).keyword_only = keyword_only;
  }
  return parameters;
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
  const std::string& op = stored_case["op"].text();
  if (!schema.starts_with(op + '(')) return std::nullopt;
  const auto sides = split_outside_brackets(schema.substr(op.size()), " -> ");
  if (sides.size() != 2) return std::nullopt;
  Signature signature{parse_parameters(sides[0]), parse_parameters(sides[1])};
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
