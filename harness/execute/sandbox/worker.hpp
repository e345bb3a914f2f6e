// A process that serves requests under a time and a memory cap, and is replaced when it dies.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/execute/sandbox/child.hpp"
#include "harness/execute/sandbox/memory_cap.hpp"
#include "harness/execute/sandbox/shared.hpp"

namespace atenfuzz {

using Seconds = std::chrono::duration<double>;

struct Limits {
  Seconds timeout{10};           // for each step
  std::int64_t memory_mb = 256;  // beyond what the process had when it was forked
  /// Where those two leave room for a GPU, these hold for a step that does not use it.
  std::optional<Seconds> cpu_timeout;
  std::optional<std::int64_t> cpu_memory_mb;  // beyond what the process had when the step began

  Seconds timeout_of_step(bool is_on_cpu) const {
    return is_on_cpu ? cpu_timeout.value_or(timeout) : timeout;
  }
};

struct Death {
  enum class Kind : std::uint8_t { Signal, GuardFault, Exit, Timeout };

  Kind kind = Kind::Signal;
  int code = 0;                       // the signal, or the exit status
  std::vector<std::uintptr_t> stack;  // innermost first; each is inside an instruction
  std::string peer_report;            // if the death is a peer's, how it came about
  bool in_step = false;               // or else between steps
  std::string last_step;              // what `Step` was given, most recently
};

class Worker {
  struct Record;

 public:
  /// What a handler can do, inside the worker.
  class Session {
   public:
    Session(const Channel& channel, Record& record, const Limits& limits)
        : channel_(channel), record_(record), limits_(limits) {}
    void reply(std::string_view message) const;

   private:
    friend Worker;
    const Channel& channel_;
    Record& record_;
    const Limits& limits_;
  };

  enum class Place : std::uint8_t { Cpu, Device };

  /// Marks a stretch of work that may crash or hang. The timeout starts again with each one.
  class Step {
   public:
    /// `description` is what the parent gets if the worker dies.
    Step(const Session& session, std::string_view description, Place place = Place::Cpu,
         Seconds extra_time = {});
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step();

   private:
    Record& record_;
    std::optional<MemoryCap> cap_;
  };

  using Handler = std::function<void(std::string_view request, const Session&)>;
  using OnReply = std::function<void(std::string_view reply)>;
  /// Asked of a step that is slow but within its timeout: is it worth waiting for?
  using Patience = std::function<bool(std::string_view description)>;

  /// The process is forked on the first request, and works in `scratch`.
  Worker(Handler handler, Limits limits, Path scratch);
  ~Worker();

  /// Has the worker handle one request. An exception in the handler is thrown here.
  std::optional<Death> ask(std::string_view request, const OnReply& on_reply,
                           const Patience& patience = {});

  /// Makes the next request run in a fresh process.
  void retire() { child_.reset(); }
  bool is_fresh() const { return !child_; }

 private:
  void serve(const Channel& channel) const;
  bool wait_for_message(const Patience& patience) const;
  Death collect_death(bool timed_out);

  Handler handler_;
  Limits limits_;
  Path scratch_;
  Shared<Record> record_;
  std::optional<Child> child_;
  std::uint64_t forks_ = 0;
};

}  // namespace atenfuzz
