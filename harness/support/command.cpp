#include "harness/support/command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>

#include "harness/support/error.hpp"
#include "harness/support/files.hpp"

namespace atenfuzz {
namespace {

constexpr int kNotFoundStatus = 127;

/// Runs the command in a process group that is ended if `parent` dies. A compiler that outlived a
/// killed run would write into the cache while the next run does.
[[noreturn]] void watch_over(char* const* argv, const Descriptor& log, pid_t parent) {
  setpgid(0, 0);
  std::signal(SIGTERM, SIG_DFL);
  std::signal(SIGHUP, [](int) { kill(0, SIGTERM); });
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  if (getppid() != parent) _exit(1);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(log.get(), STDOUT_FILENO);
  dup2(log.get(), STDERR_FILENO);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, argv[0], nullptr, nullptr, argv, environ)) {
    dprintf(STDERR_FILENO, "%s", std::strerror(error));
    _exit(kNotFoundStatus);
  }
  int status = 1;
  waitpid(child, &status, 0);
  _exit(status == 0 ? 0 : 1);
}

}  // namespace

bool run_attached(std::vector<std::string> arguments) {
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front().c_str(), nullptr, nullptr,
                                 argv_of(arguments).data(), environ);
  if (error != 0) throw Error("cannot run {}: {}", arguments.front(), std::strerror(error));
  const auto earlier = std::signal(SIGINT, SIG_IGN);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  std::signal(SIGINT, earlier);
  return status == 0;
}

std::vector<char*> argv_of(std::vector<std::string>& arguments) {
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& word) { return word.data(); });
  return argv;
}

CommandResult run_command(std::vector<std::string> arguments) {
  const std::vector<char*> argv = argv_of(arguments);
  const TemporaryFolder folder;
  const Path log = folder.path() / "output";
  const Descriptor log_file = open_file(log, O_WRONLY | O_CREAT);
  const pid_t parent = getpid();
  const pid_t watcher = checked(fork(), "start " + arguments[0]);
  if (watcher == 0) watch_over(argv.data(), log_file, parent);

  int status = 0;
  checked(waitpid(watcher, &status, 0), "wait for " + arguments[0]);
  return {.found = !WIFEXITED(status) || WEXITSTATUS(status) != kNotFoundStatus,
          .succeeded = status == 0,
          .output = read_file(log)};
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + '\'';
}

}  // namespace atenfuzz
