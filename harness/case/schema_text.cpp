#include "harness/case/schema_text.hpp"

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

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

/// A dtype, a layout or a memory format is printed as LibTorch's number for it.
Value typed_default(std::int64_t number, Type::Kind kind) {
  constexpr std::array kFirstDTypes = {DType::UInt8,   DType::Int8,   DType::Int16,
                                       DType::Int32,   DType::Int64,  DType::Float16,
                                       DType::Float32, DType::Float64};
  const auto item = [&](const auto& all) {
    return all[static_cast<std::size_t>(number) % all.size()];
  };
  switch (kind) {
    case Type::Kind::Float: return static_cast<double>(number);
    case Type::Kind::DType: return item(kFirstDTypes);
    case Type::Kind::Layout: return std::string(item(kLayouts));
    case Type::Kind::MemoryFormat: return std::string(item(kMemoryFormats));
    default: return number;
  }
}

Value parse_single_default(std::string_view text, Type::Kind kind) {
  if (text == "True" || text == "False") return text == "True";
  if (text == "None") return None{};
  if (text.starts_with('"')) {
    std::string word;
    std::istringstream(std::string(text)) >> std::quoted(word);
    return word;
  }
  const std::string number(text);
  if (contains_any(text, {".", "e", "inf", "nan"})) return std::strtod(number.c_str(), nullptr);
  return typed_default(std::strtoll(number.c_str(), nullptr, 10), kind);
}

Value parse_default(std::string_view text, const Type& type) {
  if (!text.starts_with('[')) {
    const Value single = parse_single_default(text, type.kind);
    return type.length > 0 && !single.is<None>() ? List(type.length, single) : single;
  }
  List items;
  for (const std::string_view item : split_outside_brackets(inside(text), ", ")) {
    items.push_back(parse_single_default(item, type.kind));
  }
  return items;
}

/// Before 1.13 a schema calls dtypes, layouts and memory formats integers.
std::string true_type(const Schema& schema, std::string_view name, const std::string& type) {
  if (!schema.is_aten() || (type != "int" && type != "int?")) return type;
  const std::string optional = type.substr(3);
  if (name.ends_with("dtype") || name == "self_type" ||
      is_one_of(schema.name, {"can_cast", "promote_types"})) {
    return "ScalarType" + optional;
  }
  if (name == "layout") return "Layout" + optional;
  return (name == "memory_format" ? "MemoryFormat" : "int") + optional;
}

/// Reads `Tensor(a!)[] out` or `int[2] stride=1`.
Parameter parse_parameter(std::string_view text, const Schema& schema) {
  const std::string_view head = text.substr(0, text.find('='));
  const std::vector<std::string_view> words = split_outside_brackets(head, " ");
  if (words.empty()) return {};
  std::string type(words.front());
  Parameter parameter{.name = std::string(words.size() > 1 ? words.back() : "")};
  if (const std::size_t open = type.find('('); open != std::string::npos && open > 0) {
    parameter.is_aliased = true;
    parameter.written = contains_any(type, {"!"});
    type.erase(open, type.rfind(')') + 1 - open);
  }
  std::int64_t length = 0;
  if (const std::size_t open = type.find('['); open != std::string::npos) {
    length = std::clamp<std::int64_t>(std::strtoll(&type[open + 1], nullptr, 10), 0, kMaxRank);
    type.erase(open + 1, type.find(']', open) - open - 1);
  }
  parameter.type = Type::parse(true_type(schema, parameter.name, type), static_cast<int>(length));
  if (head != text)
    parameter.default_value = parse_default(text.substr(head.size() + 1), parameter.type);
  return parameter;
}

std::vector<Parameter> parse_parameters(std::string_view text, const Schema& schema) {
  std::vector<Parameter> parameters;
  bool keyword_only = false;
  if (text.starts_with('(') && text.ends_with(')')) text = inside(text);
  for (const std::string_view part : split_outside_brackets(text, ", ")) {
    keyword_only = keyword_only || part == "*";
    if (part == "*" || part == "...") continue;
    parameters.emplace_back(parse_parameter(part, schema)).keyword_only = keyword_only;
  }
  return parameters;
}

/// Old releases have no tags, and of a user's operator we know only its schema.
bool looks_random(const Schema& schema) {
  return schema.is(Trait::Random) || schema.find("generator") || schema.find("dropout_p") ||
         schema.find("dropout") ||
         (!schema.is_aten() &&
          std::ranges::any_of(pieces_of(schema.name, '_'), [](std::string_view word) {
            return is_one_of(word, {"rand", "randint", "randn", "random", "dropout"});
          }));
}

}  // namespace

std::optional<Schema> parse_schema(std::string_view text) {
  const std::string_view op = text.substr(0, text.find('('));
  const auto sides = split_outside_brackets(text.substr(op.size()), " -> ");
  if (sides.size() != 2 || !contains_any(op, {"::"})) return std::nullopt;
  const std::string_view name = op.substr(op.find("::") + 2);
  Schema schema{.op = std::string(op),
                .name = std::string(name.substr(0, name.find('.'))),
                .text = std::string(text)};
  schema.parameters = parse_parameters(sides[0], schema);
  schema.returns = parse_parameters(sides[1], schema);
  if (schema.is_aten()) schema.traits = traits_of(schema.name);
  // Old schemas of in-place operators on lists do not say that they write.
  const bool is_in_place = schema.is_aten() && out_of_place_name(schema.name) != schema.name;
  if (is_in_place && !schema.parameters.empty() &&
      schema.parameters.front().type.text == "Tensor[]") {
    schema.parameters.front().written = true;
  }
  schema.is_random = looks_random(schema);
  return schema;
}

}  // namespace atenfuzz
