#include "harness/triage/stored_finding.hpp"

#include "harness/case/corpus_files.hpp"
#include "harness/triage/recorded_settings.hpp"

namespace atenfuzz {

Json read_finding(const Path& file) {
  Json json = read_json(file);
  const std::string source = file;
  const Field finding(json, source);
  finding.check_format();
  if (!finding.find("id") && finding.find("args")) {
    finding.fail("this is a case, not a finding; `atenfuzz replay` runs it");
  }
  for (const char* name : {"id", "title", "op", "kind", "oracle", "symptom", "cause"}) {
    finding[name].text();
  }
  for (const char* name : {"expected", "actual"}) finding[name].require_object();
  for (const char* name : {"confirmed", "known"}) finding[name].boolean();
  for (const char* name : {"release", "device"}) finding["target"][name].text();
  for (const char* name : {"validity", "wrong"}) {
    if (json.contains(name)) finding[name].text();
  }
  if (const auto name = finding["target"].find("name")) name->text();
  if (json.contains("against") || json["oracle"] == "against") {
    for (const char* name : {"name", "release", "device"}) finding["against"][name].text();
  }
  settings_of(finding);
  finding["hits"].integer();
  finding["case"]["args"].require_object();
  return json;
}

Json read_finding_to_rerun(const Path& file) {
  Json finding = read_finding(file);
  infer_missing_settings(finding, file);
  return finding;
}

std::vector<Json> read_findings(const Path& path) {
  std::vector<Json> findings;
  for (const Path& file : stored_files(path)) findings.push_back(read_finding(file));
  return findings;
}

}  // namespace atenfuzz
