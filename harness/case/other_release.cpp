#include "harness/case/other_release.hpp"

#include <algorithm>
#include <map>

#include "harness/case/read_json.hpp"
#include "harness/case/schema_text.hpp"
#include "harness/case/stored_case.hpp"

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

std::optional<std::string> change_of_signatures(const Field& stored, const Catalog& catalog) {
  std::optional<std::string> change;
  for_each_stored_call(stored, [&](const Field& call) {
    if (!change) change = change_of_signature(call["args"], *catalog.find(call["op"].text()));
  });
  return change;
}

bool reads_as(const Field& value, const Type& type) {
  if (value.json().contains("input") || value.json().contains("result"))
    return type.holds(TensorRef{});
  try {
    return type.holds(read_value(value, type));
  } catch (const Error&) {
    return false;
  }
}

/// The schema that a call was written for, if its document is a finding.
std::optional<Schema> written_schema(const Field& call) {
  Json texts = call.document().value("other_schemas", Json::array());
  if (texts.is_array()) texts.push_back(text_at(call.document(), "/schema"));
  for (const Json& text : texts) {
    auto schema = text.is_string() ? parse_schema(text.get<std::string>()) : std::nullopt;
    if (schema && schema->op == call["op"].text()) return schema;
  }
  return std::nullopt;
}

NewNames renamed_arguments(const Field& stored, const Schema& schema) {
  const auto own = written_schema(stored);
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
  if (missing_operator(stored, catalog)) return false;
  return is_written_for(stored, release) || !change_of_signatures(stored, catalog);
}

CaseOnRelease read_case_on(const Field& stored, const Catalog& catalog, Release release) {
  if (fits_release(stored, catalog, release)) return {read_case(stored, catalog)};
  if (const auto op = missing_operator(stored, catalog))
    return {.obstacle = fmt::format("unknown operator '{}'", first_line(*op))};
  Json json = stored.json();
  std::size_t position = 0;
  for_each_stored_call(stored, [&](const Field& call) {
    Json& args = (json.contains("calls") ? json["calls"][position++] : json)["args"];
    args = with_new_names(args, renamed_arguments(call, *catalog.find(call["op"].text())));
  });
  const std::string source = stored.place();
  const Field renamed(json, source);
  if (auto change = change_of_signatures(renamed, catalog)) return {.obstacle = std::move(*change)};
  return {read_case(renamed, catalog)};
}

}  // namespace atenfuzz
