// Lines of text over a socket.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/support/files.hpp"

namespace atenfuzz {

class LineStream {
 public:
  explicit LineStream(Descriptor socket) : socket_(std::move(socket)) {}

  /// Does nothing if the other end is gone, which the next `receive` tells.
  void send(std::string line) const;
  /// The next line that is not blank, or none if the other end is gone. One that is longer than a
  /// document may be is cut there.
  std::optional<std::string> receive();

  int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
  std::string pending_;
};

}  // namespace atenfuzz
