#include "harness/execute/peer/fork_server.hpp"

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

#include "harness/execute/sandbox/crash_record.hpp"
#include "harness/execute/sandbox/shared.hpp"
#include "harness/support/json.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// What a worker hands over.
struct Descriptors {
  int socket;
  int lifeline;
  int folder;
};

/// A message of one byte that carries them.
struct DescriptorMessage {
  DescriptorMessage() = default;
  DescriptorMessage(const DescriptorMessage&) = delete;
  DescriptorMessage& operator=(const DescriptorMessage&) = delete;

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

Json describe_end(int status, const CrashRecord& crash, const std::string& errors) {
  Json end = {{"outcome", "crash"}, {"message", last_lines(errors)}};
  if (crash.signal != 0 || WIFSIGNALED(status)) {
    end["signal"] = crash.signal != 0 ? crash.signal : WTERMSIG(status);
  } else {
    end["status"] = WEXITSTATUS(status);
  }
  end["guard"] = crash.hit_guard;
  end["stack"] = Json::array();
  for (const std::uintptr_t address : std::span(crash.stack).first(crash.depth)) {
    Dl_info place{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (dladdr(reinterpret_cast<void*>(address), &place) == 0) continue;
    end["stack"].push_back(Json::array(
        {place.dli_fname, address - reinterpret_cast<std::uintptr_t>(place.dli_fbase)}));
  }
  return end;
}

/// Watches over one conversation. It outlives a fork server that is killed, to kill the rest.
void supervise(const Descriptors& given, const ServeConnection& serve) {
  prctl(PR_SET_PDEATHSIG, 0);
  setpgid(0, 0);
  // Whatever the served process starts is waited for here, so that its time is counted.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Shared<CrashRecord> crash;
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  Child served([&](const Channel& channel) {
    setpgid(0, 0);
    // The channel closes when the served process has ended, and whatever it has started.
    fcntl(channel.descriptor(), F_SETFD, 0);
    dup2(errors.get(), STDERR_FILENO);
    record_crashes_in(*crash);
    serve(Descriptor(given.socket), path_of(given.folder));
  });
  std::array<pollfd, 2> ends = {{{.fd = served.channel().descriptor()}, {.fd = given.lifeline}}};
  while (poll(ends.data(), ends.size(), -1) < 0) {
  }
  if (ends[1].revents != 0) served.signal(SIGKILL);
  const pid_t group = served.id();
  const int status = served.wait();
  kill(-group, SIGKILL);
  while (waitpid(-group, nullptr, 0) > 0 || errno == EINTR) {
  }
  LineStream(Descriptor(given.socket))
      .send('\n' + compact(describe_end(status, *crash, read_file(path_of(errors.get())))));
}

}  // namespace

ForkServer::ForkServer(const Serve& serve) {
  auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
  control_ = std::move(ours);
  child_.emplace([&, control = theirs.get()](const Channel&) { serve(control); });
}

ForkServer::Connection ForkServer::connect() const {
  auto [stream, their_stream] = socket_pair(SOCK_STREAM);
  auto [lifeline, their_lifeline] = socket_pair(SOCK_STREAM);
  const Descriptor folder = open_file(".", O_PATH);
  const Descriptors given{their_stream.get(), their_lifeline.get(), folder.get()};
  DescriptorMessage received;
  cmsghdr* header = CMSG_FIRSTHDR(&received.message);
  *header = {.cmsg_len = CMSG_LEN(sizeof given), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), &given, sizeof given);
  // If the fork server is gone, the stream says so.
  sendmsg(control_.get(), &received.message, MSG_NOSIGNAL);
  return {LineStream(std::move(stream)), std::move(lifeline)};
}

void ForkServer::close() {
  if (!child_) return;
  shutdown(control_.get(), SHUT_WR);
  child_->wait();
  child_.reset();
}

void serve_connections(int control, const ServeConnection& serve) {
  prepare_crash_records();
  std::list<Child> supervisors;
  for (DescriptorMessage received; recvmsg(control, &received.message, MSG_CMSG_CLOEXEC) > 0;) {
    Descriptors given{};
    std::memcpy(&given, CMSG_DATA(CMSG_FIRSTHDR(&received.message)), sizeof given);
    const std::array owned = {Descriptor(given.socket), Descriptor(given.lifeline),
                              Descriptor(given.folder)};
    std::erase_if(supervisors, [](const Child& supervisor) {
      pollfd end{.fd = supervisor.channel().descriptor()};
      return poll(&end, 1, 0) > 0;
    });
    supervisors.emplace_back([&](const Channel&) {
      ::close(control);
      supervise(given, serve);
    });
  }
  for (Child& supervisor : supervisors) supervisor.wait();
}

}  // namespace atenfuzz
