// Findings that do not fail a job, in the format of docs/known-findings.md.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <unordered_map>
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

  /// The positions of those that cover a stored finding, in order.
  std::vector<std::size_t> entries_covering(const Json& finding) const;

  /// Tells one set of entries from another, wherever their files are.
  std::string digest() const;

 private:
  std::vector<Entry> entries_;
  /// Their positions, by their id, or else their cause, or else the empty string.
  std::unordered_multimap<std::string, std::size_t> index_;
};

/// What an example needs of a run, beyond the defaults, for its fault to show. These are the
/// `settings` and the `target` of a finding.
Json example_settings(const Json& settings, const Json& target);

/// Of a stored `target` member.
Release release_of_target(const Json& target);

}  // namespace atenfuzz
