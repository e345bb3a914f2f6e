// Findings that do not fail a job, in the format of docs/known-findings.md.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness/case/release.hpp"
#include "harness/case/tensor.hpp"
#include "harness/support/json.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {

/// A call that showed an entry's fault, by which a run can tell that the fault is gone.
struct KnownExample {
  std::string target;
  std::string against;
  std::string oracle;
  Json settings = Json::object();  // as `example_settings` gives them
  StoredCase test_case;

  static void fields(auto& self, auto&& field) {
    field("target", self.target);
    field("against", self.against, Presence::Optional);
    field("oracle", self.oracle);
    field("settings", self.settings, Presence::Optional);
    field("case", self.test_case);
  }
};

class KnownFindings {
 public:
  /// Each path is a file, or a folder of them.
  explicit KnownFindings(std::span<const Path> paths = {});

  /// The reason of the first entry that covers a stored finding, or null.
  const std::string* reason_for(const Finding& finding) const;

  /// It covers a finding that meets every condition it has.
  struct Entry {
    std::optional<std::string> id, cause, root, device;
    std::vector<Trigger> triggers;  // of which a finding must meet one
    std::optional<Violation::Kind> kind;
    std::vector<std::string> ops;
    std::optional<DType> dtype;
    std::optional<Release> from, through;
    std::string reason;

    Path file;
    Json text;  // as it is written, without its example
    std::optional<KnownExample> example;
    Conditions of_example;  // which stand in for triggers

    void read_scope(const Field& field);
    void read(const Field& field);
    /// Whether it is meant for that target's release and device.
    bool is_in_scope(const TargetRecord& target) const;
    bool covers(const Finding& finding) const;
  };

  std::span<const Entry> entries() const { return entries_; }

  /// The positions of those that cover a stored finding, in order.
  std::vector<std::size_t> entries_covering(const Finding& finding) const;

  /// Tells one set of entries from another, wherever their files are.
  std::string digest() const;

 private:
  std::vector<Entry> entries_;
  /// Their positions, by their id, or else their root, or their cause, or else the empty string.
  std::unordered_multimap<std::string, std::size_t> index_;
};

/// What an example needs of a run, beyond the defaults, for its fault to show.
Json example_settings(const RecordedSettings& settings, const TargetRecord& target);

}  // namespace atenfuzz
