#include "harness/target/peer/nursery.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <list>

#include "harness/sandbox/last_words.hpp"
#include "harness/sandbox/shared.hpp"
#include "harness/support/command.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {
namespace {

/// What a worker hands over.
struct Descriptors {
  int socket;
  int lifeline;
  int folder;
};

/// A message of one byte that carries them.
struct Parcel {
  Parcel() = default;
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;

  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Descriptors))> control{};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

std::pair<Descriptor, Descriptor> socket_pair(int type) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "create a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Path path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

Json describe_end(int status, const LastWords& words, const std::string& errors) {
  Json end = {{"outcome", "crash"}, {"message", CommandResult{.output = errors}.tail()}};
  if (words.signal != 0 || WIFSIGNALED(status)) {
    end["signal"] = words.signal != 0 ? words.signal : WTERMSIG(status);
  } else {
    end["status"] = WEXITSTATUS(status);
  }
  end["guard"] = words.hit_guard;
  end["stack"] = Json::array();
  for (const std::uintptr_t address : std::span(words.stack).first(words.depth)) {
    Dl_info place{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (dladdr(reinterpret_cast<void*>(address), &place) == 0) continue;
    end["stack"].push_back(Json::array(
        {place.dli_fname, address - reinterpret_cast<std::uintptr_t>(place.dli_fbase)}));
  }
  return end;
}

/// Watches over one conversation. It outlives a nursery that is killed, to kill the rest.
void supervise(const Descriptors& given, const Converse& converse) {
  prctl(PR_SET_PDEATHSIG, 0);
  setpgid(0, 0);
  // Whatever the ward starts is waited for here, so that its time is counted.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Shared<LastWords> words;
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  Child ward([&](const Channel& channel) {
    setpgid(0, 0);
    // The channel closes when the ward has ended, and whatever it has started.
    fcntl(channel.descriptor(), F_SETFD, 0);
    dup2(errors.get(), STDERR_FILENO);
    leave_last_words(*words);
    converse(Descriptor(given.socket), path_of(given.folder));
  });
  std::array<pollfd, 2> ends = {{{.fd = ward.channel().descriptor()}, {.fd = given.lifeline}}};
  while (poll(ends.data(), ends.size(), -1) < 0) {
  }
  if (ends[1].revents != 0) ward.signal(SIGKILL);
  const pid_t group = ward.id();
  const int status = ward.wait();
  kill(-group, SIGKILL);
  while (waitpid(-group, nullptr, 0) > 0 || errno == EINTR) {
  }
  LineStream(Descriptor(given.socket))
      .send('\n' + compact(describe_end(status, *words, read_file(path_of(errors.get())))));
}

}  // namespace

Nursery::Nursery(const Serve& serve) {
  auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
  control_ = std::move(ours);
  child_.emplace([&, control = theirs.get()](const Channel&) { serve(control); });
}

Nursery::Connection Nursery::connect() const {
  auto [stream, their_stream] = socket_pair(SOCK_STREAM);
  auto [lifeline, their_lifeline] = socket_pair(SOCK_STREAM);
  const Descriptor folder = open_file(".", O_PATH);
  const Descriptors given{their_stream.get(), their_lifeline.get(), folder.get()};
  Parcel parcel;
  cmsghdr* header = CMSG_FIRSTHDR(&parcel.message);
  *header = {.cmsg_len = CMSG_LEN(sizeof given), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), &given, sizeof given);
  // If the nursery is gone, the stream says so.
  sendmsg(control_.get(), &parcel.message, MSG_NOSIGNAL);
  return {LineStream(std::move(stream)), std::move(lifeline)};
}

void Nursery::close() {
  if (!child_) return;
  shutdown(control_.get(), SHUT_WR);
  child_->wait();
  child_.reset();
}

void serve_connections(int control, const Converse& converse) {
  prepare_last_words();
  std::list<Child> supervisors;
  for (Parcel parcel; recvmsg(control, &parcel.message, MSG_CMSG_CLOEXEC) > 0;) {
    Descriptors given{};
    std::memcpy(&given, CMSG_DATA(CMSG_FIRSTHDR(&parcel.message)), sizeof given);
    const std::array owned = {Descriptor(given.socket), Descriptor(given.lifeline),
                              Descriptor(given.folder)};
    std::erase_if(supervisors, [](const Child& supervisor) {
      pollfd end{.fd = supervisor.channel().descriptor()};
      return poll(&end, 1, 0) > 0;
    });
    supervisors.emplace_back([&](const Channel&) {
      ::close(control);
      supervise(given, converse);
    });
  }
  for (Child& supervisor : supervisors) supervisor.wait();
}

}  // namespace atenfuzz
