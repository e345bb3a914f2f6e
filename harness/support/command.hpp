// Runs other programs. No shell is involved, so arguments stay text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace atenfuzz {

struct CommandResult {
  bool found = false;
  bool succeeded = false;
  std::string output;  // standard output and standard error together
};

CommandResult run_command(std::vector<std::string> arguments);

/// Runs it with this process's own streams, and tells whether it succeeded. Ctrl-C is for it alone.
bool run_attached(std::vector<std::string> arguments);

/// As `exec` takes them, with a null at the end. They point into `arguments`.
std::vector<char*> argv_of(std::vector<std::string>& arguments);

/// One word that a shell reads as this text, for a command that is shown to the user.
std::string shell_word(std::string_view text);

}  // namespace atenfuzz
