// Turns a user's script into cases.
#pragma once

#include <string>
#include <vector>

#include "harness/campaign/setup.hpp"

namespace atenfuzz {

struct Recording {
  std::string lines;  // of a `.jsonl` file
  int status = 0;     // the script's, or minus the signal that killed it
  /// The overload in which it died or raised, if it did. That call is the last line.
  std::string failing_op;
};

/// Runs the script and its arguments with the Python of `torch`, on this process's streams.
Recording record(const std::vector<std::string>& script, const std::string& torch);

}  // namespace atenfuzz
