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

    void read_scope(const Field& field);
    void read(const Field& field);
    bool covers(const Json& finding) const;
  };

 private:
  std::vector<Entry> entries_;
};

struct Acceptance {
  std::string reason;
  std::string link;
  bool by_cause = false;  // one entry for each cause, with its operators, instead of for each id
};

/// Adds the confirmed findings that `known` does not cover yet, and gives their number. If `known`
/// is a folder, they go in a file named for their release.
std::size_t accept_findings(std::span<const Json> findings, const Path& known,
                            const Acceptance& acceptance);

}  // namespace atenfuzz
