#include "harness/execute/peer/line_stream.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "harness/support/text.hpp"

namespace atenfuzz {

void LineStream::send(std::string line) const {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) rest.remove_prefix(count);
  }
}

std::optional<std::string> LineStream::receive() {
  for (std::size_t searched = 0; pending_.size() <= kMaxDocumentBytes;) {
    if (const std::size_t end = pending_.find('\n', searched); end != std::string::npos) {
      std::string line = pending_.substr(0, end);
      pending_.erase(0, end + 1);
      if (!is_blank(line)) return line;
      searched = 0;
      continue;
    }
    searched = pending_.size();
    std::array<char, 16384> chunk;  // NOLINT(*-member-init): it is only read as far as it is filled
    const ssize_t count = read(socket_.get(), chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) pending_.append(chunk.data(), count);
  }
  return std::exchange(pending_, {});
}

}  // namespace atenfuzz
