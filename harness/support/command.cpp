#include "harness/support/command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/support/error.hpp"
#include "harness/support/files.hpp"

namespace atenfuzz {

std::string CommandResult::tail() const {
  constexpr std::size_t kBytes = 2000;
  if (output.size() <= kBytes) return output;
  return output.substr(output.find('\n', output.size() - kBytes) + 1);
}

CommandResult run_command(std::vector<std::string> arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  const TemporaryFolder folder;
  const Path log = folder.path() / "output";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {.output = std::strerror(error)};

  int status = 0;
  checked(waitpid(child, &status, 0), "wait for " + arguments[0]);
  return {.found = true, .succeeded = status == 0, .output = read_file(log)};
}

}  // namespace atenfuzz
