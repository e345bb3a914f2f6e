// Findings that do not fail a job, in the format of docs/known-findings.md.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/case/release.hpp"
#include "harness/case/tensor.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

class KnownFindings {
 public:
  /// Each path is a file, or a folder of them.
  explicit KnownFindings(std::span<const Path> paths = {});

  /// The reason of the first entry that covers a stored finding, or null.
  const std::string* reason_for(const Json& finding) const;

  /// It covers a finding that meets every condition it has.
  struct Entry {
    std::optional<std::string> id, cause, kind, device;
    std::vector<std::string> ops;
    std::optional<DType> dtype;
    std::optional<Release> from, through;
    std::string reason;

    Path file;
    Json text;             // as it is written, without its example
    Json example;          // a call that showed it, if any: `target`, `oracle` and `case`
    std::string op_of_id;  // if the example or the title tells which overload the id is of

    void read_scope(const Field& field);
    void read(const Field& field);
    /// Whether it is meant for that target's release and device.
    bool is_in_scope(const Json& target) const;
    bool covers(const Json& finding) const;
  };

  std::span<const Entry> entries() const { return entries_; }

  /// Tells one set of entries from another, wherever their files are.
  std::string digest() const;

 private:
  std::vector<Entry> entries_;
};

/// Of a stored `target` member.
Release release_of_target(const Json& target);

}  // namespace atenfuzz
