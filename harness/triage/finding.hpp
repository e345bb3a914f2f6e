// A violation as it is reported: with its id, its cause, its case, and what it takes to see it
// again.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/execute/target.hpp"
#include "harness/oracle/violation.hpp"
#include "harness/triage/recorded_settings.hpp"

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
  StoredCase test_case;
  bool confirmed = false;
  bool minimized = true;
  bool known = false;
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
  bool is_new() const { return confirmed && !known; }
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
    field("case", self.test_case);
    field("expected", self.expected);
    field("actual", self.actual);
    field("confirmed", self.confirmed);
    field("minimized", self.minimized, Presence::Defaulted);
    field("known", self.known);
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

/// The hit's site, with the edge class of its case if it is a mismatch.
std::string site_of(const Hit& hit);

/// Hashes the overload, the kind, the symptom and the site.
std::string id_of(const Hit& hit);

/// Shared by the findings that have one root.
std::string cause_of(const Hit& hit);

/// It is neither confirmed nor known.
Finding finding_of(const Hit& hit, const Catalog& catalog, const TargetInfo& target);

}  // namespace atenfuzz
