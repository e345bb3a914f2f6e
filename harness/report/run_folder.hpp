// The folder that a run writes its findings and its summary to.
#pragma once

#include "harness/support/json.hpp"

namespace atenfuzz {

bool is_finding_id(std::string_view text);
void write_finding(const Path& run, const Json& finding);

class RunFolder {
 public:
  /// An earlier run's findings move to `previous/`, unless that run is still going.
  explicit RunFolder(Path path);

  const Path& path() const { return path_; }

  void write_summary(const Json& summary) const;

 private:
  Path path_;
  Descriptor in_use_;
};

}  // namespace atenfuzz
