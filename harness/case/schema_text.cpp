#include "harness/case/schema_text.hpp"

#include <algorithm>
#include <cstdlib>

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

std::optional<Schema> parse_schema(std::string_view text, const std::string& op) {
  if (!text.starts_with(op + '(')) return std::nullopt;
  const auto sides = split_outside_brackets(text.substr(op.size()), " -> ");
  if (sides.size() != 2) return std::nullopt;
  return Schema{
      .op = op, .parameters = parse_parameters(sides[0]), .returns = parse_parameters(sides[1])};
}

}  // namespace atenfuzz
