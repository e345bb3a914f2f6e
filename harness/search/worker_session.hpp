// What runs inside a worker: it calls the target, asks the oracles and keeps the tally.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/search/settings.hpp"
#include "harness/search/tally.hpp"

namespace atenfuzz {

/// A case, and the oracle that it is run for: a request, and also the description of a step.
struct RunRequest {
  std::string oracle;
  Case test_case;
};

/// The oracle named in a call that the generator makes for its outputs.
inline constexpr std::string_view kProbe = "probe";

/// The oracle named in a call of the second implementation.
inline constexpr std::string_view kSecond = "second";

/// The case that a worker is examining, as an errand. It is empty between cases.
struct CaseInProgress {
  std::size_t size;
  std::array<char, std::size_t{1} << 30> bytes;
};

/// Asks for the routine to be run on a request of its own.
std::string routine_request(std::string_view request);
bool is_routine_request(std::string_view request);
/// Asks for one case to be examined; by every oracle, unless it names one.
std::string run_request(std::string_view oracle, const Case& test_case);
/// Asks for that errand with each call in a process of its own, where it cannot harm the worker.
std::string isolated_request(std::string_view step);
RunRequest read_run_request(std::string_view bytes, const Catalog& catalog);

/// A reply is a fault, or empty to say that the worker can do no more and must be replaced.
Violation read_fault(std::string_view reply, const Catalog& catalog);

class WorkerSession {
 public:
  /// A loop that makes cases and has them examined, without leaving the worker.
  using Routine = std::function<void(std::string_view request, WorkerSession&)>;

  /// `tally` and `in_progress` are in shared memory.
  WorkerSession(const Settings& settings, Tally& tally, CaseInProgress& in_progress,
                Routine routine);

  void operator()(std::string_view request, const Worker::Session& session);

  /// Runs a case past the oracles, or past the one named. Its faults are the caller's to report.
  Verdict examine(const Case& test_case, std::string_view oracle = {});
  void report(const Violation& fault) const;
  /// Makes a call that is not judged.
  Observation probe(const Case& call) { return run(call, {}, kProbe); }
  /// Has this worker replaced once the request is done.
  void ask_for_replacement() const { session_->reply(""); }

 private:
  Observation run(const Case& test_case, const CallOptions& options, std::string_view oracle);

  const Settings& settings_;
  Tally& tally_;
  CaseInProgress& in_progress_;
  Routine routine_;
  bool isolates_calls_ = false;
  const Worker::Session* session_ = nullptr;
  std::vector<std::shared_ptr<OracleSet>> examiners_;  // for each overload, made on first use
  std::string step_;
};

}  // namespace atenfuzz
