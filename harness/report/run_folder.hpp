// The folder that a run writes its findings and its summary to.
#pragma once

#include <span>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

bool is_finding_id(std::string_view text);
Path finding_file(const Path& run, const std::string& id);
void write_finding(const Path& run, const Finding& finding);

/// Throws if a run that is written to `out` would move any of these inputs away.
void refuse_to_displace(std::span<const Path> inputs, const Path& out);

class RunFolder {
 public:
  /// An earlier run moves whole to `previous/N`, unless it is still going. Throws if the folder has
  /// a `summary.json` that no run wrote.
  explicit RunFolder(Path path);

  const Path& path() const { return path_; }

  /// The summary of another run that shares the folder is kept under `previous/` too.
  void write_summary(const Json& summary);

 private:
  Path summary_file() const { return path_ / "summary.json"; }
  std::vector<Path> finding_files() const;
  Path make_place_for_earlier_run() const;
  void move_earlier_run() const;
  void copy_other_run() const;

  Path path_;
  Descriptor in_use_;
  std::string written_;  // the summary, as this run last wrote it
};

}  // namespace atenfuzz
