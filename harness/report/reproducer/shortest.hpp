// The reproducer that a maintainer would paste: the public function, and `gradcheck` for a
// gradient. Whether those show a fault can only be told by running them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

struct TrialOptions {
  std::string torch;  // if empty, each finding's release, as long as that needs no download
  bool runs_nothing = false;
};

/// For each finding, a shorter script that was seen to fail as its `python_reproducer` does, if
/// there is one. Only PyTorch's own public operators are run, on the CPU.
std::vector<std::optional<std::string>> shorter_reproducers(std::span<const Finding> findings,
                                                            const TrialOptions& options);

}  // namespace atenfuzz
