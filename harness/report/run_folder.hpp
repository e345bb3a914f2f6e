// The folder that a run writes its findings and its summary to.
#pragma once

#include "harness/support/json.hpp"

namespace atenfuzz {

class RunFolder {
 public:
  /// An earlier run's findings move to `previous/`, unless that run is still going.
  explicit RunFolder(Path path);

  const Path& path() const { return path_; }
  Path file_of(const Json& finding) const;

  void write_finding(const Json& finding) const;
  void write_summary(const Json& summary) const;

 private:
  Path path_;
  Descriptor in_use_;
};

}  // namespace atenfuzz
