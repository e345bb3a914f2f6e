// Gives each worker a process of its own to talk to, from one that was slow to start.
//
// A worker sends the fork server three descriptors: a socket, a lifeline and its working folder.
// The fork server forks a process that converses on the socket, and is killed when the lifeline
// closes, as it does when the worker dies. Python has its own fork server, which does the same.
#pragma once

#include <functional>

#include "harness/execute/peer/line_stream.hpp"
#include "harness/execute/sandbox/child.hpp"

namespace atenfuzz {

class ForkServer {
 public:
  struct Connection {
    LineStream stream;
    Descriptor lifeline;
  };
  /// Runs in the fork server's process, until `control` is closed.
  using Serve = std::function<void(int control)>;

  explicit ForkServer(const Serve& serve);
  /// One that runs already, at the other end of this socket.
  explicit ForkServer(Descriptor control) : control_(std::move(control)) {}

  /// Any process that was forked after the fork server was made may call it.
  Connection connect() const;

  /// Waits for the fork server to end, so that the time of its processes counts as ours.
  void close();

 private:
  Descriptor control_;
  std::optional<Child> child_;
};

/// Runs in a process of its own, with the connection's socket and the worker's folder.
using ServeConnection = std::function<void(Descriptor socket, const Path& folder)>;

/// The body of a fork server. If a process ends by itself, the worker is told how, as a `crash`.
void serve_connections(int control, const ServeConnection& serve);

}  // namespace atenfuzz
