#include "harness/report/stored_run.hpp"

#include <algorithm>

#include "harness/triage/stored_finding.hpp"

namespace atenfuzz {
namespace {

void check_counts(const Field& field) {
  for (const char* name : {"cases", "accepted", "compared"}) field[name].integer();
  for (const char* name : {"calls", "paired", "judged", "unsupported", "deaths", "elements",
                           "exempt_elements", "findings", "new", "seed"}) {
    if (const auto count = field.find(name)) count->number();
  }
  if (const auto edges = field.find("edges")) {
    edges->require_object();
    for (const auto& edge : edges->json().items()) (*edges)[edge.key()].integer();
  }
}

}  // namespace

Json read_summary(const Path& file) {
  Json json = read_json(file);
  const std::string source = file;
  const Field summary(json, source);
  summary.check_format();
  summary["target"]["name"].text();
  read_as<TargetRecord>(summary["target"]);
  if (const auto second = summary.find("against")) read_as<TargetRecord>(*second);
  for (const char* name : {"cpu_seconds", "seed", "calls", "findings"}) summary[name].number();
  check_counts(summary);
  if (const auto complete = summary.find("complete")) complete->boolean();
  if (const auto shard = summary.find("shard")) {
    const std::int64_t index = (*shard)["index"].integer();
    if (index < 0 || index >= (*shard)["count"].integer()) shard->fail("there is no such shard");
  }
  if (const auto untested = summary.find("untested")) {
    untested->require_object();
    for (const auto& op : untested->json().items()) (*untested)[op.key()].text();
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

std::vector<Path> earlier_runs(const Path& run) {
  constexpr std::size_t kMostDigits = 18;
  std::vector<Path> runs;
  std::error_code no_such_folder;
  for (const auto& entry : std::filesystem::directory_iterator(run / "previous", no_such_folder)) {
    const std::string name = entry.path().filename();
    if (name.size() <= kMostDigits && name.find_first_not_of("0123456789") == std::string::npos) {
      runs.push_back(entry.path());
    }
  }
  std::ranges::sort(runs, std::greater(),
                    [](const Path& path) { return std::stoull(path.filename()); });
  return runs;
}

bool is_run_folder(const Path& path) { return std::filesystem::exists(path / "summary.json"); }

StoredRun read_run(const Path& path) {
  if (!is_run_folder(path)) {
    std::vector<Finding> findings = read_findings(path);
    if (findings.empty()) throw Error("{} holds no run and no finding", path.string());
    return {path, nullptr, std::move(findings)};
  }
  StoredRun run{path, read_summary(path / "summary.json")};
  // An archive may have dropped the folder for being empty.
  if (std::filesystem::exists(path / "findings")) run.findings = read_findings(path / "findings");
  return run;
}

}  // namespace atenfuzz
