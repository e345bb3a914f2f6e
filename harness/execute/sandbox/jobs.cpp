#include "harness/execute/sandbox/jobs.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <vector>

#include "harness/execute/sandbox/child.hpp"
#include "harness/execute/sandbox/openmp.hpp"
#include "harness/execute/sandbox/signals.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

constexpr char kResult = 'r';
constexpr char kJobFailed = 'e';

[[noreturn]] void throw_loss_of(Child& job) {
  const int status = job.wait();
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    throw Error("a job was killed from outside; if it was for want of memory, lower --jobs");
  }
  throw Error("a job died ({}), and it runs no case itself, so the fault is in atenfuzz",
              WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
}

/// An empty request means that there are no more tasks.
void serve(const Channel& channel, const std::function<Job()>& make_job) {
  try {
    const Job job = make_job();
    for (auto task = channel.receive(); task && !task->empty(); task = channel.receive()) {
      channel.send(kResult + job(std::stoul(*task)));
    }
  } catch (const std::bad_alloc&) {
    channel.send(kJobFailed + std::string("there is not enough memory to go on"));
  } catch (const std::exception& error) {
    channel.send(kJobFailed + std::string(error.what()));
  }
}

}  // namespace

void run_jobs(std::size_t job_count, std::size_t task_count, const std::function<Job()>& make_job,
              const std::function<void(std::size_t, std::string_view)>& on_result) {
  const OrderlyStop orderly;
  remove_stale_openmp_registrations();
  std::deque<Child> children;
  std::vector<pollfd> waiting;
  std::vector<std::size_t> task_of;
  std::size_t next_task = 0;
  for (; next_task < std::min(job_count, task_count); ++next_task) {
    const Channel& channel =
        children.emplace_back([&](const Channel& parent) { serve(parent, make_job); }).channel();
    channel.send(std::to_string(next_task));
    waiting.push_back({.fd = channel.descriptor(), .events = POLLIN});
    task_of.push_back(next_task);
  }

  for (std::size_t finished = 0; finished < task_count;) {
    OrderlyStop::throw_if_asked();
    constexpr int kMilliseconds = 200;
    const int ready = poll(waiting.data(), waiting.size(), kMilliseconds);
    for (std::size_t job = 0; job < waiting.size() && ready > 0; ++job) {
      if (waiting[job].revents == 0) continue;
      const auto reply = children[job].channel().receive();
      if (!reply) throw_loss_of(children[job]);
      if (reply->front() == kJobFailed) throw Error("{}", reply->substr(1));
      const bool has_more = next_task < task_count;
      children[job].channel().send(has_more ? std::to_string(next_task) : "");
      if (!has_more) waiting[job].fd = -1;
      on_result(task_of[job], std::string_view(*reply).substr(1));
      task_of[job] = next_task++;
      ++finished;
    }
  }
  // A job that ends by itself reaps its own children, so that their CPU time is counted.
  for (Child& child : children) child.wait();
}

}  // namespace atenfuzz
