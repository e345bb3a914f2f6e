// The `exec:COMMAND` target: a shell command that speaks the protocol on its standard streams.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "harness/execute/peer/peer.hpp"

namespace atenfuzz {

std::unique_ptr<Peer> start_command(const TargetOptions& options) {
  const std::string command = options.target.substr(options.target.find(':') + 1);
  if (is_blank(command)) throw Error("'exec:' needs a command, as in 'exec:python peer.py'");
  const ServeConnection become_command = [&](Descriptor socket, const Path& /*folder*/) {
    // It stays in the user's folder, which its arguments may be relative to.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(socket.get(), stream);
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  };
  return std::make_unique<Peer>(options.target, options,
                                [&](int control) { serve_connections(control, become_command); });
}

}  // namespace atenfuzz
