#include "harness/triage/stored_finding.hpp"

#include <cfloat>
#include <cmath>

#include "harness/case/corpus_files.hpp"
#include "harness/case/schema_text.hpp"
#include "harness/oracle/tolerance.hpp"

namespace atenfuzz {
namespace {

/// Whether the wrong element is so close to the right one that only `--strict` reports it.
bool needs_strict(const Outcome& expected) {
  if (!expected.bound || !expected.deviation || !expected.outputs ||
      expected.output >= expected.outputs->size())
    return false;
  const ReportedOutput& output = (*expected.outputs)[expected.output.value_or(0)];
  const auto element = static_cast<std::size_t>(expected.element.value_or(0));
  const Number right =
      element < output.data.size() ? output.data[element].value_or(Number{}) : Number{};
  const double size = magnitude(output.dtype, right);
  return expected.deviation > 0 &&
         expected.deviation <=
             default_closeness(output.dtype).around(std::isfinite(size) ? size : 0);
}

/// Of the run whose `findings` folder holds the file, or null. A folder's files come one after
/// another, so the last summary is kept.
const Json& summary_beside(const Path& file) {
  static std::pair<Path, Json> last;
  const Path folder = std::filesystem::absolute(file).parent_path();
  if (folder == last.first) return last.second;
  const Path summary = folder.parent_path() / "summary.json";
  const bool is_in_run = folder.filename() == "findings" && std::filesystem::exists(summary);
  last = {folder, is_in_run ? read_json(summary) : Json()};
  return last.second;
}

/// A summary that does not give them shows `--threads` in the defaults that it brought: larger
/// tensors, and 16 MB for each further thread.
std::int64_t threads_of(const Json& summary) {
  if (summary.value("max_elements", Json()) != 100'000) return 1;
  const std::int64_t beyond_usual = summary.value("memory_mb", 0) - 256;
  return beyond_usual >= 0 && beyond_usual < std::int64_t{16} * kMostThreads
             ? 1 + (beyond_usual / 16)
             : 2;
}

RecordedSettings infer_settings(const Finding& finding, const Path& file) {
  Json settings = {{"strict", needs_strict(finding.expected)}};
  const Json& summary = summary_beside(file);
  if (summary.is_object() && summary.value("target", Json()) == json_of(finding.target)) {
    settings["threads"] = threads_of(summary);
    for (const char* name :
         {"reference", "strict", "threads", "tolerances", "timeout", "memory_mb"}) {
      if (summary.contains(name)) settings[name] = summary[name];
    }
  }
  return read_as<RecordedSettings>(Field(settings, finding.file));
}

/// Points at the element that is furthest beyond the usual tolerance, or else at an output that is
/// cut short.
void locate_difference(Outcome& expected, const Outcome& actual) {
  if (expected.output || !expected.outputs || !actual.outputs) return;
  double worst = 0;
  for (std::size_t i = 0; i < std::min(expected.outputs->size(), actual.outputs->size()); ++i) {
    const ReportedOutput& right = (*expected.outputs)[i];
    const ReportedOutput& wrong = (*actual.outputs)[i];
    if (right.kind == ReportedOutput::Kind::Other || wrong.kind == ReportedOutput::Kind::Other)
      continue;
    if (right.dtype != wrong.dtype || right.shape != wrong.shape) {
      expected.output = i;
      return;
    }
    if (!expected.output && std::ssize(right.data) < reference::numel(right.shape))
      expected.output = i;
    for (std::size_t at = 0; at < std::min(right.data.size(), wrong.data.size()); ++at) {
      const std::optional<Number>& one = right.data[at];
      const std::optional<Number>& other = wrong.data[at];
      if (!one || !other) continue;
      const double excess =
          distance(right.dtype, *one, *other) -
          default_closeness(right.dtype).around(std::min(magnitude(right.dtype, *one), DBL_MAX));
      if (excess <= worst || std::isnan(excess)) continue;
      worst = excess;
      expected.output = i;
      expected.element = at;
    }
  }
}

/// Version 0.1 did not write the schema of a functional form, or of one tensor's share of a
/// `_foreach_` call. Its arguments have the types of the overload's own.
Schema related_schema(const Schema& own, const StoredCase& call) {
  const bool is_single = own.name.starts_with("_foreach_") && !own.writes();
  Schema related = parse_schema(call.op() + "() -> ()").value_or(Schema{});
  related.is_random = own.is_random;
  for (const auto& [name, value] : call.json["args"].items()) {
    const std::size_t position = own.find(name).value_or(related.parameters.size());
    Parameter parameter = position < own.parameters.size() && !own.parameters[position].is_out()
                              ? own.parameters[position]
                              : Parameter{.type = Type::parse("ScalarType?")};
    if (is_single)
      parameter.type.list =
          parameter.type.list && value.is_array() && parameter.type.kind == Type::Kind::Int;
    parameter.keyword_only = name != "self" && (!related.parameters.empty() || !value.is_object());
    parameter.written = parameter.written && (own.has_out() || position > 0);
    parameter.name = name;
    parameter.default_value =
        parameter.keyword_only ? std::optional(Value(std::string())) : std::nullopt;
    related.parameters.push_back(std::move(parameter));
  }
  for (const Parameter& parameter : own.parameters) {
    const bool is_destination = own.has_out()
                                    ? parameter.is_out()
                                    : parameter.written && &parameter == own.parameters.data();
    if (is_destination) related.returns.push_back({.type = parameter.type});
  }
  for (const Parameter& returned : own.returns) {
    if (!returned.written)
      related.returns.push_back({.type = is_single ? Type::parse("Tensor") : returned.type});
  }
  return related;
}

}  // namespace

Finding read_finding(const Path& file) {
  return read_as<Finding>(Field(read_json(file), file.native()));
}

std::vector<Finding> read_findings(const Path& path) {
  std::vector<Finding> findings;
  for (const Path& file : stored_files(path)) findings.push_back(read_finding(file));
  return findings;
}

Finding upgraded(Finding finding, const Path& file) {
  if (!finding.settings) finding.settings = infer_settings(finding, file);
  locate_difference(finding.expected, finding.actual);
  return finding;
}

Catalog catalog_of(const Finding& finding) {
  const std::optional<Schema> own = parse_schema(finding.schema);
  if (!own) throw Error("it holds no schema; `atenfuzz replay --out DIR` writes it again with one");
  std::vector<Schema> schemas = {*own};
  for (const std::string& text : finding.other_schemas)
    schemas.push_back(parse_schema(text).value_or(Schema{}));
  for (const StoredCase& call : finding.expected.calls) {
    if (std::ranges::count(schemas, call.op(), &Schema::op) == 0)
      schemas.push_back(related_schema(*own, call));
  }
  return Catalog(std::move(schemas));
}

}  // namespace atenfuzz
