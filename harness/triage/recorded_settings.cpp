#include "harness/triage/recorded_settings.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "harness/case/read_json.hpp"
#include "harness/oracle/tolerance.hpp"
#include "harness/support/command.hpp"

namespace atenfuzz {
namespace {

constexpr std::array<std::string_view, 7> kRecordedVariables = {
    "ATEN_CPU_CAPABILITY",     "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA",    "MKL_CBWR",
    "MKL_ENABLE_INSTRUCTIONS", "TRITON_INTERPRET",   "NVIDIA_TF32_OVERRIDE"};

double number_between(const Field& field, double lowest, double highest) {
  if (field.number() < lowest || field.number() > highest) {
    field.fail_expected(fmt::format("a number from {} to {}", lowest, highest));
  }
  return field.number();
}

/// Whether the wrong element is so close to the right one that only `--strict` reports it.
bool needs_strict(const Field& finding) {
  if (!finding.find("expected")) return false;
  const Field expected = finding["expected"];
  const auto error = expected.find("error");
  if (!expected.find("bound") || !error || !error->json().is_number()) return false;
  const Field outputs = expected["outputs"];
  const auto index = static_cast<std::size_t>(expected["output"].integer());
  if (index >= outputs.length()) return false;
  const Field output = outputs.item(index);
  const Field data = output["data"];
  const auto element = static_cast<std::size_t>(expected["element"].integer());
  double size = 0;
  for (const Json& part : element < data.length() ? data.item(element).json() : Json()) {
    if (part.is_number()) size = std::hypot(size, part.get<double>());
  }
  return error->number() > 0 &&
         error->number() <= default_closeness(read_dtype(output["dtype"])).around(size);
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

}  // namespace

Environment environment_to_record() {
  Environment environment;
  for (const std::string_view name : kRecordedVariables) {
    std::string value = environment_variable(std::string(name).c_str());
    if (!value.empty()) environment.emplace(name, std::move(value));
  }
  return environment;
}

Json to_json(const RecordedSettings& settings) {
  Json json = {{"reference", settings.reference},
               {"strict", settings.strict},
               {"threads", settings.threads}};
  if (!settings.oracles.empty()) json["oracles"] = settings.oracles;
  if (!settings.tolerances.empty()) json["tolerances"] = settings.tolerances;
  if (settings.timeout != 0) json["timeout"] = settings.timeout;
  if (settings.memory_mb != 0) json["memory_mb"] = settings.memory_mb;
  if (!settings.against_path.empty()) json["against_path"] = settings.against_path;
  if (!settings.environment.empty()) json["environment"] = settings.environment;
  return json;
}

RecordedSettings settings_of(const Field& finding) {
  RecordedSettings settings;
  const auto stored = finding.find("settings");
  if (!stored) return settings;
  if (const auto reference = stored->find("reference")) {
    settings.reference = reference->text();
    if (!is_one_of(settings.reference, {"cpu", "cuda"})) reference->fail_expected("cpu or cuda");
  }
  if (const auto strict = stored->find("strict")) settings.strict = strict->boolean();
  if (const auto threads = stored->find("threads")) {
    settings.threads = static_cast<int>(number_between(*threads, 1, kMostThreads));
  }
  if (const auto oracles = stored->find("oracles")) settings.oracles = oracles->texts();
  if (const auto entries = stored->find("tolerances")) {
    settings.tolerances = Tolerances(*entries).to_json();
  }
  if (const auto timeout = stored->find("timeout")) {
    settings.timeout = number_between(*timeout, kShortestTimeout, kLongestTimeout);
  }
  if (const auto memory = stored->find("memory_mb")) {
    settings.memory_mb =
        static_cast<std::int64_t>(number_between(*memory, kLeastMemoryMb, kMostMemoryMb));
  }
  if (const auto path = stored->find("against_path")) settings.against_path = path->text();
  if (const auto variables = stored->find("environment")) {
    variables->allow_only(kRecordedVariables);
    for (const auto& variable : variables->json().items()) {
      settings.environment[variable.key()] = (*variables)[variable.key()].text();
    }
  }
  return settings;
}

void infer_missing_settings(Json& finding, const Path& file) {
  if (!finding.value("settings", Json()).is_null()) return;
  const std::string source = file;
  Json settings = {{"strict", needs_strict(Field(finding, source))}};
  const Json& summary = summary_beside(file);
  if (summary.is_object() && summary.value("target", Json()) == finding["target"]) {
    settings["threads"] = threads_of(summary);
    for (const char* name :
         {"reference", "strict", "threads", "tolerances", "timeout", "memory_mb"}) {
      if (summary.contains(name)) settings[name] = summary[name];
    }
  }
  finding["settings"] = std::move(settings);
}

}  // namespace atenfuzz
