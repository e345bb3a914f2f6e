#include "harness/execute/sandbox/child.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#if __GLIBC_PREREQ(2, 34)
#include <sys/single_threaded.h>
#endif

#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "harness/execute/sandbox/openmp.hpp"
#include "harness/execute/sandbox/signals.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

bool receive_exactly(int socket, void* to, std::size_t size) {
  auto* next = static_cast<char*>(to);
  while (size > 0) {
    const ssize_t count = read(socket, next, size);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count < 0) continue;
    next += count;
    size -= count;
  }
  return true;
}

/// OpenMP's fork handler has the child start that runtime anew, which takes a fifth of a short
/// worker's life. A process that has never had a second thread needs no such handler.
pid_t fork_quickly() {
#if __GLIBC_PREREQ(2, 34)
  if (__libc_single_threaded != 0) return _Fork();
#endif
  return fork();
}

}  // namespace

void Channel::send(std::string_view message) const {
  const std::size_t size = message.size();
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  frame += message;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) rest.remove_prefix(count);
  }
}

std::optional<std::string> Channel::receive() const {
  std::size_t size = 0;
  if (!receive_exactly(socket_.get(), &size, sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_exactly(socket_.get(), message.data(), size)) return std::nullopt;
  return message;
}

Child::Child(const std::function<void(const Channel&)>& body) {
  std::array<int, 2> sockets{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()), "create a socket");
  channel_ = Channel(Descriptor(sockets[0]));
  const Channel childs_end{Descriptor(sockets[1])};
  const pid_t parent = getpid();
  std::fflush(nullptr);
  pid_ = checked(fork_quickly(), "start a process");
  if (pid_ != 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  for (const int number : kStopSignals) std::signal(number, SIG_IGN);
  channel_ = Channel();
  // An exception must not unwind into the parent's frames, which the child holds a copy of.
  [&]() noexcept { body(childs_end); }();
  _exit(0);
}

Child::~Child() {
  if (pid_ == 0) return;
  signal(SIGKILL);
  wait();
}

void Child::signal(int number) const { kill(pid_, number); }

Child::Times Child::times() const {
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  std::ifstream(fmt::format("/proc/{}/schedstat", pid_)) >> running >> waiting;
  return {std::chrono::nanoseconds(running), std::chrono::nanoseconds(waiting)};
}

int Child::wait() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  remove_openmp_registration(std::exchange(pid_, 0));
  return status;
}

std::optional<std::string> ask_child(const std::function<std::string()>& answer) {
  return Child([&](const Channel& parent) { parent.send(answer()); }).channel().receive();
}

}  // namespace atenfuzz
