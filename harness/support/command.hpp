// Runs another program. No shell is involved, so arguments stay text.
#pragma once

#include <string>
#include <vector>

namespace atenfuzz {

struct CommandResult {
  bool found = false;
  bool succeeded = false;
  std::string output;  // standard output and standard error together

  /// The last lines of the output, for an error message.
  std::string tail() const;
};

CommandResult run_command(std::vector<std::string> arguments);

}  // namespace atenfuzz
