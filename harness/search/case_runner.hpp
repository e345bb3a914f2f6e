// Runs cases in a sandboxed worker, and gives back their hits, fatal ones included.
#pragma once

#include <functional>
#include <vector>

#include "harness/execute/sandbox/symbolizer.hpp"
#include "harness/search/worker_session.hpp"

namespace atenfuzz {

class CaseRunner {
 public:
  using OnHit = std::function<void(Hit)>;
  enum class Wait : std::uint8_t {
    Fully,        // for the timeout
    UnlessLarge,  // as `Briefly` if the case has a large argument
    Briefly,      // any slow call counts as a hang
  };
  struct LastStep : RunRequest {
    bool is_slow_for_its_size = false;  // it timed out, which its large arguments excuse

    /// So that cases like it are made less often.
    void record_in(OverloadStats& stats) const {
      (oracle == kProbe ? stats.probe_backoff : stats.backoff_for(test_case)).add(test_case, true);
    }
  };

  CaseRunner(const SearchSettings& settings, const Path& scratch,
             WorkerSession::Routine routine = {});

  /// Has the worker run the routine, on cases of one overload. Gives the step that it died in, if
  /// it died.
  std::optional<LastStep> perform(std::string_view request, const Schema& schema, Wait wait,
                                  const OnHit& on_hit);

  /// The same, for a routine that generates. Once the overload has hung, it is given less time.
  std::optional<LastStep> perform(std::string_view request, const Schema& schema,
                                  OverloadStats& stats, const OnHit& on_hit) {
    return perform(request, schema, stats.hangs == 0 ? Wait::UnlessLarge : Wait::Briefly,
                   [&](Hit hit) {
                     stats.hangs += hit.kind == Violation::Kind::Hang ? 1 : 0;
                     on_hit(std::move(hit));
                   });
  }

  /// Begins a new tally. After many, it takes a new worker too, since LibTorch's caches grow.
  void reset();
  const Tally& tally() const { return *tally_; }
  /// Begins a new tally in the same worker, and gives the last.
  Tally take_tally() { return std::exchange(*tally_, {}); }
  /// Whether a worker was killed from outside since then. Its case was run again, but the tally and
  /// what a routine keeps in shared memory may have been left half done.
  bool is_disturbed() const { return is_disturbed_; }

  /// Examines a stored case. False if it was given up at the timeout, which its size excuses.
  bool replay(const Case& test_case, const OnHit& on_hit);

  /// The hits that one oracle finds in a case's last call, or that its calls die of.
  std::vector<Hit> examine(const Case& test_case, std::string_view oracle, Wait wait = Wait::Fully,
                           Scope scope = Scope::LastCall, std::optional<std::size_t> stage = {});
  /// Whether the hit comes out otherwise in memory that is aligned and holds zeros.
  bool depends_on_guarded_memory(const Hit& hit);
  /// Has a target that compiles take all of these together, before each is examined. False if
  /// the worker dies of it.
  bool prepare(std::span<const Case> cases, Scope scope);

  /// What the case shows, unless it kills the worker.
  std::optional<Observation> observe(const Case& test_case);
  /// What a call does inside, up to where it ends, dies or becomes slow.
  struct Trace {
    std::vector<TraceEvent> calls;
    std::vector<Frame> last_throw;
  };
  Trace trace(const Call& call);
  /// Asked in the worker, since a hostile call could cost the process. Unknown for a program.
  Ruling ruling_on(const Case& test_case);

  /// Makes the next case run in a process that has run nothing.
  void refresh() { worker_.retire(); }

 private:
  struct Request {
    RequestKind kind;
    std::string bytes;
  };
  std::optional<LastStep> ask(const Request& request, const Schema& schema, Wait wait,
                              const OnHit& on_hit);
  /// Asks once.
  std::optional<Death> attempt(const Request& request, Wait wait, const OnHit& on_hit);
  /// Asks again for the case that a killed worker was running, until it is clear whether the call
  /// kills it.
  std::optional<Death> attempt_again_if_killed(const Request& request, Wait wait,
                                               const OnHit& on_hit);
  /// What runs the last request's case again, or nothing if the worker was between cases.
  std::string request_in_progress(const Request& request) const;
  /// The case's last call with the tensors that it gets, which the calls before it tell.
  std::optional<Call> last_call_with_arguments(const Case& test_case);
  /// Throws if the request kills a worker even when no call can have harmed that.
  void throw_if_harness_is_at_fault(const std::string& step);

  const SearchSettings& settings_;
  Shared<Tally> tally_;
  Shared<CaseInProgress> in_progress_;
  Worker worker_;
  int resets_ = 0;  // since the worker was new
  bool is_disturbed_ = false;
};

}  // namespace atenfuzz
