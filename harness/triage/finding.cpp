#include "harness/triage/finding.hpp"

#include "harness/case/write_json.hpp"
#include "harness/search/crash_site.hpp"
#include "harness/search/death.hpp"
#include "reference_impl/reference.hpp"

namespace atenfuzz {
namespace {

/// Whether the site is a place in the code, which says more of the root than the operator does.
bool site_is_a_place(const Violation& fault) {
  return fault.kind == Violation::Kind::Assert || fault.site == kFailedResize ||
         (is_fatal(fault) && fault.kind != Violation::Kind::Hang && fault.symptom != "exit" &&
          fault.site != kNoSite && fault.site != kDamagedHeap);
}

}  // namespace

std::string site_of(const Violation& fault) {
  if (fault.kind != Violation::Kind::Mismatch) return fault.site;
  return fmt::format("{} [{}]", fault.site, name(edge_class(fault.test_case)));
}

std::string id_of(const Violation& fault) {
  const std::string identity = fmt::format("{}\n{}\n{}\n{}", fault.test_case.schema->op,
                                           name(fault.kind), fault.symptom, site_of(fault));
  return fmt::format("{:016x}", stable_hash(identity));
}

std::string cause_of(const Violation& fault) {
  if (site_is_a_place(fault)) return fault.site;
  const Schema& schema = *fault.test_case.schema;
  const std::string base = schema.is_aten() ? reference::base_operator(schema.name)
                                            : schema.op.substr(0, schema.op.find('.'));
  if (fault.kind != Violation::Kind::Mismatch) return fmt::format("{}: {}", base, fault.site);
  return fmt::format("{}: {}: {}", base, fault.symptom, site_of(fault));
}

Json to_json(const TargetInfo& target) {
  Json json = {{"name", target.name},
               {"release", to_string(target.release)},
               {"device", target.device},
               {"cpu_capability", target.cpu_capability},
               {"build", target.build}};
  if (!target.libraries.empty()) json["libraries"] = target.libraries;
  return json;
}

Json to_json(const Finding& finding, const TargetInfo& target) {
  const Violation& fault = finding.fault;
  const std::string& op = fault.test_case.schema->op;
  Json json = {
      {"format", kFormat},
      {"id", id_of(fault)},
      {"title",
       fmt::format("{}: {}{}", op,
                   fault.oracle == "backward" && is_fatal(fault) ? "in its backward, " : "",
                   fault.detail)},
      {"op", op},
      {"schema", fault.test_case.schema->text},
      {"kind", name(fault.kind)},
      {"oracle", fault.oracle},
      {"symptom", fault.symptom},
      {"site", site_of(fault)},
      {"cause", cause_of(fault)},
      {"case", to_json(fault.test_case)},
      {"expected", fault.expected},
      {"actual", fault.actual},
      {"confirmed", finding.confirmed},
      {"minimized", finding.minimized},
      {"known", false},
      {"hits", finding.hits},
      {"target", to_json(target)}};
  if (!fault.wrong.empty()) json["wrong"] = fault.wrong;
  if (!finding.source.empty()) json["source"] = finding.source;
  return json;
}

bool is_new(const Json& finding) {
  return finding["confirmed"] == true && finding["known"] == false;
}

std::string what_happens(const Json& finding) {
  const std::string title = finding["title"];
  const std::string prefix = finding["op"].get<std::string>() + ": ";
  return title.starts_with(prefix) ? title.substr(prefix.size()) : title;
}

}  // namespace atenfuzz
