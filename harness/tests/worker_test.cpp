// Workers that die, hang and run out of memory, and jobs that share tasks.
#include "harness/execute/sandbox/worker.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "harness/execute/sandbox/jobs.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

void misbehave(std::string_view request, const Worker::Session& session) {
  session.reply(std::to_string(getpid()));
  const Worker::Step step(session, request);
  if (request == "segfault") std::raise(SIGSEGV);
  if (request == "abort") std::abort();
  if (request == "kill") std::raise(SIGKILL);
  if (request == "exit") _exit(3);
  if (request == "throw") throw Error("thrown in the worker");
  if (request == "allocate") session.reply(std::string(std::size_t{1} << 28, 'x'));
  if (request == "where") session.reply(std::filesystem::current_path().string());
  if (request == "overrun") {
    guarded_memory::configure(guarded_memory::Side::Back, {});
    guarded_memory::allocate(8, 1)[8] = std::byte{1};
  }
  while (request == "hang") pause();
}

struct Sandbox {
  explicit Sandbox(Limits limits = {.timeout = Seconds(600), .memory_mb = 32})
      : worker(misbehave, limits, scratch.path()) {}

  std::optional<Death> ask(std::string_view request, const Worker::Patience& patience = {}) {
    return worker.ask(request, [&](std::string_view reply) { last_reply = reply; }, patience);
  }

  std::string process() {
    REQUIRE_FALSE(ask("nothing"));
    return last_reply;
  }

  TemporaryFolder scratch;
  Worker worker;
  std::string last_reply;
};

}  // namespace

TEST_CASE("a worker serves request after request, in its scratch folder, until it is retired") {
  Sandbox sandbox;
  const std::string first = sandbox.process();
  CHECK(first != std::to_string(getpid()));
  CHECK_FALSE(sandbox.ask("where"));
  CHECK(std::filesystem::equivalent(sandbox.last_reply, sandbox.scratch.path()));
  CHECK(sandbox.process() == first);
  sandbox.worker.retire();
  CHECK(sandbox.process() != first);
}

TEST_CASE("a death is told with the step in flight, and the worker is replaced") {
  const auto [request, kind, code] = GENERATE(table<std::string, Death::Kind, int>({
      {"segfault", Death::Kind::Signal, SIGSEGV},
      {"abort", Death::Kind::Signal, SIGABRT},
      {"kill", Death::Kind::Signal, SIGKILL},
      {"exit", Death::Kind::Exit, 3},
      {"overrun", Death::Kind::GuardFault, SIGSEGV},
  }));
  INFO(request);
  Sandbox sandbox;
  const std::string first = sandbox.process();
  const Death death = sandbox.ask(request).value();
  CHECK(death.kind == kind);
  CHECK(death.code == code);
  CHECK(death.in_step);
  CHECK(death.last_step == request);
  CHECK(death.stack.empty() == (request == "kill" || request == "exit"));
  CHECK(sandbox.process() != first);
}

TEST_CASE("a step that outlasts its timeout ends the worker, which leaves its stack") {
  Sandbox sandbox({.timeout = Seconds(0.2)});
  const Death death = sandbox.ask("hang").value();
  CHECK(death.kind == Death::Kind::Timeout);
  CHECK(death.last_step == "hang");
  CHECK_FALSE(death.stack.empty());
}

TEST_CASE("a slow step that is not worth waiting for is cut short") {
  Sandbox sandbox;
  std::string asked_about;
  const auto death = sandbox.ask("hang", [&](std::string_view step) {
    asked_about = step;
    return false;
  });
  CHECK(death.value().kind == Death::Kind::Timeout);
  CHECK(asked_about == "hang");
}

TEST_CASE("an exception in a worker, and reaching its memory cap, are errors in the parent") {
  Sandbox sandbox;
  CHECK_THROWS_MATCHES(sandbox.ask("throw"), Error, says("thrown in the worker"));
  CHECK_THROWS_MATCHES(sandbox.ask("allocate"), Error, says("32 MB; raise --memory"));
  CHECK_FALSE(sandbox.ask("nothing"));
}

TEST_CASE("jobs do each task once, however many there are") {
  const std::size_t jobs = GENERATE(1, 3, 8);
  std::vector<std::string> results(5);
  run_jobs(
      jobs, results.size(), [] { return [](std::size_t task) { return std::to_string(task); }; },
      [&](std::size_t task, std::string_view result) { results.at(task) += result; });
  CHECK(results == std::vector<std::string>{"0", "1", "2", "3", "4"});
}

TEST_CASE("an exception in a job stops the run") {
  const auto make_job = []() -> Job { throw Error("thrown in the job"); };
  CHECK_THROWS_MATCHES(run_jobs(2, 4, make_job, {}), Error, says("thrown in the job"));
}

}  // namespace atenfuzz::testing
