#include "harness/triage/finding.hpp"

#include <fmt/ranges.h>

#include <set>

#include "harness/search/crash_site.hpp"
#include "harness/search/death.hpp"

namespace atenfuzz {
namespace {

/// Whether the site is a place in the code, which says more of the root than the operator does.
bool site_is_a_place(const Hit& hit) {
  return (hit.kind == Violation::Kind::Assert && !kInternalError.is_in(hit)) ||
         hit.site == kFailedResize ||
         (is_fatal(hit) && hit.kind != Violation::Kind::Hang && !kExit.is_in(hit) &&
          hit.site != kNoSite && hit.site != kDamagedHeap);
}

std::string hashed_id(const std::string& op, const Violation& violation, const std::string& site) {
  return fmt::format("{:016x}", stable_hash(fmt::format("{}\n{}\n{}\n{}", op, name(violation.kind),
                                                        violation.symptom, site)));
}

/// The hit's site, with the edge class of its case if it is a mismatch.
std::string site_of(const Hit& hit) {
  if (hit.kind != Violation::Kind::Mismatch) return hit.site;
  return fmt::format("{} [{}{}]", hit.site, name(edge_class(hit.test_case)),
                     hit.test_case.is_program() ? ", in a program" : "");
}

}  // namespace

std::string id_of(const Hit& hit) {
  return hashed_id(hit.test_case.schema().op, hit, site_of(hit));
}

std::string signature_of(const Hit& hit) {
  const Trigger has = circumstances_of(hit, Validity::Invalid);
  const std::optional<Condition> condition = has.conditions.most_telling();
  return condition ? fmt::format("{} {}", id_of(hit), info(*condition).name)
                   : fmt::format("{} {}", id_of(hit), has.arguments);
}

std::string Finding::first_id() const { return hashed_id(op, *this, site); }

std::string Finding::second_id() const {
  return hashed_id(op, *this, fmt::format("{}\n{}\n{}", site, root, compact(json_of(trigger))));
}

std::string cause_of(const Hit& hit) {
  if (site_is_a_place(hit)) return hit.site;
  const std::string base = hit.test_case.schema().base_operator();
  if (hit.kind != Violation::Kind::Mismatch) return fmt::format("{}: {}", base, hit.site);
  return fmt::format("{}: {}: {}", base, hit.symptom, site_of(hit));
}

TargetRecord record_of(const TargetInfo& target) {
  return {target.name,  to_string(target.release), target.device, target.cpu_capability,
          target.build, target.libraries};
}

Finding finding_of(const Hit& hit, const Catalog& catalog, const TargetInfo& target) {
  const Schema& schema = hit.test_case.schema();
  Finding finding{hit};
  finding.format = hit.test_case.is_program() ? kProgramFormat : kFormat;
  finding.id = id_of(hit);
  finding.title =
      fmt::format("{}: {}{}", schema.op,
                  hit.oracle == "backward" && is_fatal(hit) ? "in its backward, " : "", hit.detail);
  finding.op = schema.op;
  finding.schema = schema.text;
  finding.site = site_of(hit);
  finding.root = finding.cause = cause_of(hit);
  finding.test_case = StoredCase(hit.test_case);
  finding.reach = reach_of(finding.test_case);
  finding.target = record_of(target);
  std::set<std::string> others;
  for (const Call& call : hit.test_case.calls) others.insert(call.schema->text);
  for (const StoredCase& other : hit.expected.calls) {
    for (const std::string& op : other.ops()) others.insert(catalog.find(op)->text);
  }
  others.erase(schema.text);
  finding.other_schemas = {others.begin(), others.end()};
  return finding;
}

std::string Finding::what_happens() const {
  return title.starts_with(op + ": ") ? title.substr(op.size() + 2) : title;
}

Json Finding::to_json() const {
  Json json = write_fields(*this);
  json.update(notes);
  return json;
}

Finding Finding::from_json(const Field& stored) {
  stored.check_format(kProgramFormat);
  if (!stored.find("id") && stored.find("args"))
    stored.fail("this is a case, not a finding; `atenfuzz replay` runs it");
  Finding finding;
  read_fields(stored, finding);
  if (finding.root.empty()) finding.root = finding.cause;
  if (!stored.find("reach")) finding.reach = reach_of(finding.test_case);
  if (finding.oracle == "against") stored["against"].require_object();
  static const std::vector<std::string_view> ours = field_names<Finding>();
  for (const auto& [name, value] : stored.json().items()) {
    if (std::ranges::count(ours, name) == 0) finding.notes[name] = value;
  }
  finding.file = stored.place();
  return finding;
}

}  // namespace atenfuzz
