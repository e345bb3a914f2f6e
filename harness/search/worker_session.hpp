// What runs inside a worker: it calls the target, asks the oracles and keeps the tally.
#pragma once

#include <array>
#include <functional>
#include <string>

#include "harness/execute/sandbox/worker.hpp"
#include "harness/generate/draft.hpp"
#include "harness/generate/overload_stats.hpp"
#include "harness/oracle/examiner.hpp"
#include "harness/search/case_source.hpp"
#include "harness/search/settings.hpp"
#include "harness/search/tally.hpp"

namespace atenfuzz {

/// A case, and the oracle that it is run for: a request, and also the description of a step.
struct RunRequest {
  Case test_case;
  std::string oracle;
  Scope scope = Scope::LastCall;
  std::optional<std::size_t> stage;  // at which a target that compiles stops, if not its last
  bool in_plain_memory = false;      // aligned and zeroed, as an ordinary process's often is

  static auto members(auto& self) {
    return std::tie(self.test_case, self.oracle, self.scope, self.stage, self.in_plain_memory);
  }
};

/// Cases that are about to be examined, one by one.
struct PrepareRequest {
  std::vector<Case> cases;
  Scope scope = Scope::LastCall;

  static auto members(auto& self) { return std::tie(self.cases, self.scope); }
};

/// The first byte of a message to a worker.
enum class RequestKind : char {
  Examine,   // a `RunRequest`, for every oracle unless it names one
  Isolated,  // the same, with each call in a process of its own, where it cannot harm the worker
  Observe,   // a `RunRequest` that is not judged, to which the reply is its `Observation`
  Trace,     // a `Call`, to which each reply is a `TraceEvent`
  Rule,      // a `Call` that is not made, to which the reply is the reference's `Ruling`
  Prepare,   // a `PrepareRequest`
  Routine,   // anything, for the session's routine
};

/// A call that an operator makes of another, or else the stack of an exception.
struct TraceEvent {
  std::optional<Call> call;
  bool is_in_backward = false;
  std::vector<std::uintptr_t> stack;

  static auto members(auto& self) { return std::tie(self.call, self.is_in_backward, self.stack); }
};

/// The oracle named in a call that the generator makes for its outputs.
inline constexpr std::string_view kProbe = "probe";
/// The oracle named in a call of the second implementation.
inline constexpr std::string_view kSecond = "second";

/// The case that a worker is examining, as an encoded `RunRequest`. It is empty between cases.
struct CaseInProgress {
  std::size_t size;
  std::array<char, std::size_t{1} << 30> bytes;
};

/// Each of its replies is an encoded `Hit`, or empty to say that the worker must be replaced.
class WorkerSession {
 public:
  /// Makes a source of cases, and has it searched without leaving the worker.
  using Routine = std::function<void(std::string_view request, WorkerSession&)>;

  /// `tally` and `in_progress` are in shared memory.
  WorkerSession(const SearchSettings& settings, Tally& tally, CaseInProgress& in_progress,
                Routine routine);

  void operator()(std::string_view message, const Worker::Session& session);

  /// The one search loop: it runs each case past the oracles, or the one named, and reports hits.
  void search(CaseSource& source, Scope scope, std::string_view oracle = {});
  /// What a generator needs. A probe is a call that it makes for its outputs, and that is not
  /// judged.
  GeneratorContext generator_context(std::function<Observation(const Case&)> probe) const;
  /// Makes such a call, unless it is too like those that have killed a worker. `draw` is a random
  /// number from 0 to 1.
  std::optional<Observation> probe(const Case& test_case, CrashBackoff& backoff, double draw);
  /// Has this worker replaced once the request is done.
  void ask_for_replacement() const { session_->reply(""); }

 private:
  void run_routine(std::string_view request);
  void trace(const Call& call);
  void prepare(const PrepareRequest& request);
  Observation run(const Case& test_case, const CallOptions& options, std::string_view oracle);
  Observation run_step(const Case& test_case, const CallOptions& options, bool is_probe);

  const SearchSettings& settings_;
  Tally& tally_;
  CaseInProgress& in_progress_;
  Routine routine_;
  Examiner examiner_;
  bool isolates_calls_ = false;
  bool has_called_ = false;  // in this worker
  std::optional<std::size_t> stage_;
  bool in_plain_memory_ = false;
  const Worker::Session* session_ = nullptr;
  const Case* examined_ = nullptr;
  std::string step_;
};

}  // namespace atenfuzz
