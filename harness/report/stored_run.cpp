#include "harness/report/stored_run.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/case/corpus_files.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz {
namespace {

void check_counts(const Field& field) {
  for (const char* name : {"cases", "accepted", "compared"}) field[name].integer();
  for (const char* name : {"calls", "paired", "unsupported", "deaths", "findings", "new", "seed"}) {
    if (const auto count = field.find(name)) count->number();
  }
  if (const auto edges = field.find("edges")) {
    edges->require_object();
    for (const auto& edge : edges->json().items()) (*edges)[edge.key()].integer();
  }
}

Json read_summary(const Path& file) {
  Json json = read_json(file);
  const std::string source = file;
  const Field summary(json, source);
  summary.check_format();
  for (const char* name : {"name", "release", "device"}) {
    summary["target"][name].text();
    if (const auto second = summary.find("against")) (*second)[name].text();
  }
  for (const char* name : {"cpu_seconds", "seed", "calls", "findings"}) summary[name].number();
  check_counts(summary);
  if (const auto complete = summary.find("complete")) complete->boolean();
  if (const auto shard = summary.find("shard")) {
    const std::int64_t index = (*shard)["index"].integer();
    if (index < 0 || index >= (*shard)["count"].integer()) shard->fail("there is no such shard");
  }
  for (const char* name : {"stale", "unseen"}) {
    const auto entries = summary.find(name);
    for (std::size_t i = 0; entries && i < entries->length(); ++i) {
      entries->item(i)["entry"].require_object();
    }
  }
  const Field ops = summary["ops"];
  ops.require_object();
  for (const auto& op : ops.json().items()) check_counts(ops[op.key()]);
  return json;
}

}  // namespace

bool is_run_folder(const Path& path) { return std::filesystem::exists(path / "summary.json"); }

StoredRun read_run(const Path& path) {
  if (!is_run_folder(path)) {
    std::vector<Json> findings = read_findings(path);
    if (findings.empty()) throw Error("{} holds no run and no finding", path.string());
    return {path, nullptr, std::move(findings)};
  }
  StoredRun run{path, read_summary(path / "summary.json")};
  // An archive may have dropped the folder for being empty.
  if (std::filesystem::exists(path / "findings")) run.findings = read_findings(path / "findings");
  return run;
}

Path locate_finding(const std::string& name, const Path& run) {
  if (std::filesystem::exists(name)) return name;
  std::vector<Path> files;
  if (std::filesystem::is_directory(run)) files = stored_files(run);
  std::erase_if(files, [&](const Path& file) {
    return name.empty() || !file.stem().string().starts_with(lower_case(name));
  });
  if (files.empty()) {
    throw Error("{} is neither a file nor the id of a finding in {}", name, run.string());
  }
  if (files.size() == 1) return files.front();
  std::vector<std::string> ids;
  ids.reserve(files.size());
  for (const Path& file : files) ids.push_back(file.stem());
  throw Error("{} begins {} in {}: {}", name, counted(ids.size(), "id"), run.string(),
              first_line(fmt::to_string(fmt::join(ids, ", "))));
}

Json find_finding(const std::string& name, const Path& run) {
  if (std::filesystem::is_directory(name)) {
    throw Error("{} is a folder, not a finding; `atenfuzz triage` lists a run's findings", name);
  }
  return read_finding(locate_finding(name, run));
}

}  // namespace atenfuzz
