#include "harness/execute/sandbox/worker.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "harness/execute/sandbox/confine.hpp"
#include "harness/execute/sandbox/crash_record.hpp"
#include "harness/execute/sandbox/huge_pages.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

constexpr char kReply = 'r';
constexpr char kDone = 'd';
constexpr char kError = 'e';

/// How long a step may run before `Patience` is asked about it.
constexpr std::chrono::milliseconds kSlow{50};
/// A device loads each kernel on first use and is shared by all jobs. Besides, the context that is
/// lost with a worker takes about this long to create.
constexpr std::chrono::milliseconds kSlowOnDevice{1000};
constexpr std::chrono::milliseconds kPoll{10};

bool is_readable(const Channel& channel, std::chrono::milliseconds within) {
  pollfd waiting{.fd = channel.descriptor(), .events = POLLIN};
  return poll(&waiting, 1, static_cast<int>(within.count())) > 0;
}

}  // namespace

struct Worker::Record {
  std::atomic<std::uint64_t> steps;  // begun plus ended, so it is odd during one
  std::atomic<Place> place;          // of the latest
  std::atomic<Seconds> extra_time;   // likewise
  CrashRecord last_words;
  std::size_t description_size;
  std::array<char, std::size_t{1} << 30> description;

  std::string_view last_step() const { return {description.data(), description_size}; }
  void advance() {
    steps.store(steps.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
};

void Worker::Session::reply(std::string_view message) const {
  channel_.send(kReply + std::string(message));
}

Worker::Step::Step(const Session& session, std::string_view description, Place place,
                   Seconds extra_time)
    : record_(session.record_) {
  if (const auto& megabytes = session.limits_.cpu_memory_mb; megabytes && place == Place::Cpu) {
    cap_.emplace(*megabytes);
  }
  record_.place.store(place, std::memory_order_relaxed);
  record_.extra_time.store(extra_time, std::memory_order_relaxed);
  record_.description_size =
      description.copy(record_.description.data(), record_.description.size());
  record_.advance();
}

Worker::Step::~Step() { record_.advance(); }

Worker::Worker(Handler handler, Limits limits, Path scratch)
    : handler_(std::move(handler)), limits_(limits), scratch_(std::move(scratch)) {
  prepare_crash_records();
}

Worker::~Worker() = default;

std::optional<Death> Worker::ask(std::string_view request, const OnReply& on_reply,
                                 const Patience& patience) {
  if (!child_) {
    constexpr int kManyForks = 100;
    if (++forks_ == kManyForks) move_heap_to_huge_pages();
    record_->steps = 0;
    record_->last_words = {};
    child_.emplace([this](const Channel& channel) { serve(channel); });
  }
  record_->description_size = 0;
  child_->channel().send(request);
  while (wait_for_message(patience)) {
    const auto message = child_->channel().receive();
    if (!message) return collect_death(false);
    const std::string_view body = std::string_view(*message).substr(1);
    if (message->front() == kDone) return std::nullopt;
    if (message->front() == kError) {
      retire();
      throw Error("{}", body);
    }
    on_reply(body);
  }
  return collect_death(true);
}

void Worker::serve(const Channel& channel) const {
  try {
    record_crashes_in(record_->last_words);
    confine(scratch_, limits_.memory_mb);
    const Session session(channel, *record_, limits_);
    while (const auto request = channel.receive()) {
      handler_(*request, session);
      channel.send({&kDone, 1});
    }
  } catch (const std::bad_alloc&) {
    const std::int64_t cap = record_->place == Place::Cpu
                                 ? limits_.cpu_memory_mb.value_or(limits_.memory_mb)
                                 : limits_.memory_mb;
    channel.send(kError + fmt::format("a case does not fit in {} MB; raise --memory", cap));
  } catch (const Error& error) {
    channel.send(kError + std::string(error.what()));
  } catch (const std::exception& error) {
    channel.send(kError + fmt::format("the fault is in atenfuzz: {}", error.what()));
  }
}

bool Worker::wait_for_message(const Patience& patience) const {
  // Time is counted in polls, less the wait for a processor, so that a suspended or overloaded
  // machine is no hang. There a poll is longer than it counts for, so time spent running counts
  // too.
  std::uint64_t step = record_->steps;
  Seconds polled{0};
  std::optional<Child::Times> at_first;
  bool has_asked = !patience;
  while (!is_readable(child_->channel(), kPoll)) {
    if (const std::uint64_t now = record_->steps; std::exchange(step, now) != now) {
      polled = Seconds(0);
      at_first.reset();
      has_asked = !patience;
      continue;
    }
    const Child::Times times = child_->times();
    if (at_first) polled += kPoll;
    if (!at_first) at_first = times;
    const Seconds stuck =
        std::max(polled - (times.starved - at_first->starved), times.running - at_first->running);
    const bool in_step = step % 2 == 1;
    const bool is_on_cpu = record_->place == Place::Cpu;
    const Seconds timeout = limits_.timeout_of_step(is_on_cpu) + record_->extra_time.load();
    // The harness's own work between steps, such as creating a context, is not what it is for.
    const Seconds allowed = in_step ? timeout : std::max(limits_.timeout, Seconds(120));
    if (stuck >= allowed && record_->steps == step) return false;
    if (in_step && stuck >= (is_on_cpu ? kSlow : kSlowOnDevice) &&
        !std::exchange(has_asked, true)) {
      const std::string description(record_->last_step());
      if (record_->steps == step && !patience(description)) return false;
    }
  }
  return true;
}

Death Worker::collect_death(bool timed_out) {
  if (timed_out) {
    child_->signal(kStackRequest);
    while (is_readable(child_->channel(), std::chrono::seconds(1)) && child_->channel().receive()) {
    }
    child_->signal(SIGKILL);
  }
  const int status = child_->wait();
  retire();

  const CrashRecord& words = record_->last_words;
  Death death{.stack = {words.stack.begin(), words.stack.begin() + words.depth},
              .peer_report = words.peer_report.data(),
              .in_step = record_->steps % 2 == 1,
              .last_step = std::string(record_->last_step())};
  if (timed_out) {
    death.kind = Death::Kind::Timeout;
  } else if (words.signal != 0 || WIFSIGNALED(status)) {
    death.kind = words.hit_guard ? Death::Kind::GuardFault : Death::Kind::Signal;
    death.code = words.signal != 0 ? words.signal : WTERMSIG(status);
  } else {
    death.kind = Death::Kind::Exit;
    death.code = WEXITSTATUS(status);
  }
  return death;
}

}  // namespace atenfuzz
