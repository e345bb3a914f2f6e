// A call as its documented Python function makes it.
#include <fmt/ranges.h>

#include "harness/operators/public_functions.hpp"
#include "harness/report/reproducer/python_calls.hpp"
#include "harness/report/reproducer/source_text.hpp"

namespace atenfuzz::reproducer {
namespace {

/// The arguments of a function that takes the schema's, as `PublicFunction` writes them.
std::string schemas_arguments(const ScriptCall& call) {
  std::string list;
  for (const auto& [parameter, value, variable, is_shared] : call.arguments) {
    if (parameter.is_out()) continue;
    const auto enumeration =
        parameter.type.kind == Type::Kind::Int ? enumeration_of(parameter.name) : std::nullopt;
    if (enumeration) {
      list += fmt::format("{}=", enumeration->keyword);
    } else if (parameter.keyword_only || parameter.default_value) {
      list += parameter.name + '=';
    }
    list += parameter.name + ' ';
  }
  return list;
}

bool is_literal(std::string_view text) {
  return is_one_of(text, {"True", "1"}) || text.starts_with('\'');
}

}  // namespace

std::string PythonCalls::public_expression(const ScriptCall& call) const {
  const auto function = public_function_of(split_name(call.op).name);
  if (!function || function->name.empty()) throw Error("no one function makes the call");
  const auto text_of = [&](const Argument& argument) {
    const Parameter& parameter = argument.parameter;
    const Value given = argument.value.value_or(parameter.default_value.value_or(None{}));
    const auto enumeration =
        given.is<std::int64_t>() ? enumeration_of(parameter.name) : std::nullopt;
    if (!enumeration)
      return argument.variable.empty() ? value(given, parameter.type, call) : argument.variable;
    const auto number = static_cast<std::size_t>(given.as<std::int64_t>());
    if (number >= enumeration->words.size()) throw Error("Python has no word for an argument");
    return python_string(enumeration->words[number]);
  };

  const std::string wanted =
      function->arguments.empty() ? schemas_arguments(call) : std::string(function->arguments);
  std::vector<std::string> passed;
  for (const std::string_view item : pieces_of(wanted, ' ')) {
    const std::string_view keyword = item.substr(0, item.find('=') + 1);
    const std::string_view source = item.substr(keyword.size());
    if (!keyword.empty() && !is_python_name(keyword.substr(0, keyword.size() - 1)))
      throw Error("Python has another name for an argument");
    const Argument* argument = call.find(source);
    if (is_literal(source)) passed.emplace_back(item);
    if (argument != nullptr &&
        (keyword.empty() || (argument->value && !argument->value->is<None>())))
      passed.push_back(std::string(keyword) + text_of(*argument));
  }
  std::vector<std::string> outs;
  for (const Argument& argument : call.arguments) {
    if (argument.parameter.is_out()) outs.push_back(text_of(argument));
  }
  if (outs.size() == 1) passed.push_back("out=" + outs.front());
  if (outs.size() > 1) passed.push_back(fmt::format("out=({})", fmt::join(outs, ", ")));
  const std::size_t receivers = function->is_method() && !passed.empty() ? 1 : 0;
  return fmt::format("{}{}({})", receivers == 1 ? passed.front() : "", function->name,
                     fmt::join(std::span(passed).subspan(receivers), ", "));
}

}  // namespace atenfuzz::reproducer
