// A violation as it is reported: with its id, its root, its case, and what it takes to see it
// again.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/execute/target.hpp"
#include "harness/oracle/violation.hpp"
#include "harness/triage/reach.hpp"
#include "harness/triage/recorded_settings.hpp"
#include "harness/triage/trigger.hpp"

namespace atenfuzz {

/// An implementation, as reports name it.
struct TargetRecord {
  std::string name = "libtorch";
  std::string release;
  std::string device;
  std::string cpu_capability;
  std::string build;
  std::vector<std::string> libraries;

  bool is_command() const { return name.starts_with("exec:"); }
  friend bool operator==(const TargetRecord&, const TargetRecord&) = default;

  static void fields(auto& self, auto&& field) {
    field("name", self.name, Presence::Defaulted);
    field("release", self.release);
    field("device", self.device);
    field("cpu_capability", self.cpu_capability, Presence::Defaulted);
    field("build", self.build, Presence::Defaulted);
    field("libraries", self.libraries, Presence::Optional);
  }
};

TargetRecord record_of(const TargetInfo& target);

/// docs/reports.md describes each member. Its `site` has the edge class of a mismatch too, and its
/// `detail` is in its `title`.
struct Finding : Violation {
  int format = kFormat;
  std::string id;
  std::string title;
  std::string op;
  std::string schema;
  std::vector<std::string> other_schemas;  // of the other overloads that it names
  std::string cause;
  std::string root;
  std::string stage;               // of a compiler: the first after which the fault shows
  std::optional<Trigger> trigger;  // format 1's release wrote none
  Reach reach = Reach::Public;
  StoredCase test_case;
  bool confirmed = false;
  bool minimized = true;
  bool known = false;
  bool inherited = false;
  std::string reason;  // why it is known
  std::uint64_t hits = 1;
  std::string source;  // the stored case that it came from, if any
  TargetRecord target;
  std::optional<TargetRecord> against;
  std::optional<RecordedSettings> settings;
  Validity validity = Validity::Unknown;

  Json notes = Json::object();  // members that someone else has added
  std::string file;             // that it was read from, for errors

  /// Whether it fails a job.
  bool is_new() const { return confirmed && !known && !inherited; }
  /// Hashes the overload, the kind, the symptom and the site.
  std::string first_id() const;
  /// Hashes the root and the trigger too.
  std::string second_id() const;
  /// Its title, without the overload that begins it.
  std::string what_happens() const;
  Blame blame() const {
    return wrong.value_or(oracle == "against" ? Blame::Unknown : Blame::Target);
  }

  Json to_json() const;
  static Finding from_json(const Field& stored);

  static void fields(auto& self, auto&& field) {
    field("format", self.format, Presence::Defaulted);
    field("id", self.id);
    field("title", self.title);
    field("op", self.op);
    field("schema", self.schema, Presence::Optional);
    field("other_schemas", self.other_schemas, Presence::Optional);
    field("kind", self.kind);
    field("oracle", self.oracle);
    field("symptom", self.symptom);
    field("site", self.site, Presence::Defaulted);
    field("cause", self.cause);
    field("root", self.root, Presence::Defaulted);
    field("stage", self.stage, Presence::Optional);
    field("trigger", self.trigger, Presence::Optional);
    field("reach", self.reach, Presence::Defaulted);
    field("case", self.test_case);
    field("expected", self.expected);
    field("actual", self.actual);
    field("confirmed", self.confirmed);
    field("minimized", self.minimized, Presence::Defaulted);
    field("known", self.known);
    field("inherited", self.inherited, Presence::Optional);
    field("reason", self.reason, Presence::Optional);
    field("hits", self.hits);
    field("target", self.target);
    field("wrong", self.wrong, Presence::Optional);
    field("source", self.source, Presence::Optional);
    field("against", self.against, Presence::Optional);
    field("settings", self.settings, Presence::Optional);
    field("validity", self.validity, Presence::Defaulted);
  }
};

/// The `first_id` of its finding.
std::string id_of(const Hit& hit);

/// Its id, and the most telling of its conditions, or else the arguments that it gives.
std::string signature_of(const Hit& hit);

/// Its site, with its operator unless the site is a place in the code.
std::string cause_of(const Hit& hit);

/// It is neither confirmed nor known, has no trigger, and has its cause for a root.
Finding finding_of(const Hit& hit, const Catalog& catalog, const TargetInfo& target);

}  // namespace atenfuzz
