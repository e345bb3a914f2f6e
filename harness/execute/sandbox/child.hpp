// A forked process, and the messages that pass between it and its parent.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "harness/support/files.hpp"

namespace atenfuzz {

/// One end of a two-way stream of messages.
class Channel {
 public:
  explicit Channel(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  /// Does nothing if the other end is gone, which the next `receive` tells.
  void send(std::string_view message) const;
  /// Waits for a message. Gives none if the other end is gone.
  std::optional<std::string> receive() const;

  int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
};

/// The child ends when `body` returns, when this object is destroyed, or when the parent dies.
/// It ignores Ctrl-C, which is the parent's to handle.
class Child {
 public:
  explicit Child(const std::function<void(const Channel&)>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t id() const { return pid_; }
  const Channel& channel() const { return channel_; }
  void signal(int number) const;

  struct Times {
    std::chrono::duration<double> running;
    std::chrono::duration<double> starved;  // ready to run, and waiting for a processor
  };
  /// Both are zero where the kernel does not count them.
  Times times() const;

  /// Waits for the child to end, and gives its status as `waitpid` does.
  int wait();

 private:
  pid_t pid_ = 0;
  Channel channel_;
};

/// Runs `answer` in a process of its own. Gives nothing if that dies.
std::optional<std::string> ask_child(const std::function<std::string()>& answer);

}  // namespace atenfuzz
