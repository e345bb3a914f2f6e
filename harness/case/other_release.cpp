#include "harness/case/other_release.hpp"

#include <algorithm>
#include <map>

#include "harness/case/read_json.hpp"
#include "harness/case/schema_text.hpp"

namespace atenfuzz {
namespace {

using NewNames = std::map<std::string, std::string>;

std::string text_at(const Json& document, const char* place) {
  const Json::json_pointer pointer(place);
  return document.contains(pointer) && document[pointer].is_string()
             ? document[pointer].get<std::string>()
             : "";
}

bool is_written_for(const Field& stored, Release release) {
  const std::string own = text_at(stored.document(), "/target/release");
  return (own.empty() ? kDefaultRelease : parse_release(own)) == release;
}

/// How the arguments differ from the schema's, if they do.
std::optional<std::string> change_of_signature(const Field& args, const Schema& schema) {
  args.require_object();
  for (const auto& given : args.json().items()) {
    if (!schema.find(given.key())) {
      return fmt::format("{} has no argument '{:.80}'", schema.op, printable(given.key()));
    }
  }
  for (const Parameter& parameter : schema.parameters) {
    if (!parameter.default_value && !args.json().contains(parameter.name)) {
      return fmt::format("{} needs the argument '{}'", schema.op, parameter.name);
    }
  }
  return std::nullopt;
}

bool reads_as(const Field& value, const Type& type) {
  try {
    return type.holds(read_value(value, type));
  } catch (const Error&) {
    return false;
  }
}

NewNames renamed_arguments(const Field& stored, const Schema& schema) {
  const auto own = parse_schema(text_at(stored.document(), "/schema"));
  const Field args = stored["args"];
  NewNames names;
  std::size_t listed = 0;
  for (const auto& given : args.json().items()) {
    const std::optional<std::size_t> position = own ? own->find(given.key()) : listed++;
    if (schema.find(given.key()) || !position || *position >= schema.parameters.size()) continue;
    const Parameter& there = schema.parameters[*position];
    // A bare case leaves out defaults, so it tells the positions of the other arguments only.
    const bool is_the_same =
        own ? !own->find(there.name) && own->parameters[*position].type.kind == there.type.kind
            : !there.default_value && !args.json().contains(there.name);
    if (is_the_same && reads_as(args[given.key()], there.type)) names[given.key()] = there.name;
  }
  return names;
}

Json with_new_names(const Json& args, const NewNames& names) {
  const auto renamed = [&](const std::string& name) {
    return names.contains(name) ? names.at(name) : name;
  };
  const auto follow_alias = [&](Json& tensor) {
    if (tensor.contains("alias") && tensor["alias"].is_string())
      tensor["alias"] = renamed(tensor["alias"]);
  };
  Json result = Json::object();
  for (const auto& [name, value] : args.items()) {
    Json& copy = result[renamed(name)] = value;
    follow_alias(copy);
    if (copy.is_array()) std::ranges::for_each(copy, follow_alias);
  }
  return result;
}

}  // namespace

bool fits_release(const Field& stored, const Catalog& catalog, Release release) {
  const Schema* schema = catalog.find(stored["op"].text());
  return schema != nullptr &&
         (is_written_for(stored, release) || !change_of_signature(stored["args"], *schema));
}

CaseOnRelease read_case_on(const Field& stored, const Catalog& catalog, Release release) {
  if (fits_release(stored, catalog, release)) return {read_case(stored, catalog)};
  const Schema* schema = catalog.find(stored["op"].text());
  if (schema == nullptr) {
    return {.obstacle = fmt::format("unknown operator '{}'", first_line(stored["op"].text()))};
  }
  Json json = stored.json();
  json["args"] = with_new_names(json["args"], renamed_arguments(stored, *schema));
  const std::string source = stored.place();
  const Field renamed(json, source);
  if (auto change = change_of_signature(renamed["args"], *schema))
    return {.obstacle = std::move(*change)};
  return {read_case(renamed, catalog)};
}

}  // namespace atenfuzz
