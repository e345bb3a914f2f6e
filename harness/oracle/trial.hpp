// One case and its outcome, as the oracles see them, and what they make of it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <algorithm>
#include "harness/execute/target.hpp"
#include "harness/oracle/reference_call.hpp"
#include "harness/oracle/tolerance.hpp"
#include "harness/oracle/violation.hpp"

namespace atenfuzz {

using reference::Exemption;

/// What is the same for every case of a run.
struct OracleContext {
  const Catalog& catalog;
  const TargetInfo& target;
  reference::Backend backend = reference::Backend::Cpu;
  bool strict = false;
  Tolerances tolerances;
  const TargetInfo* second = nullptr;  // what the target is held against, if anything

  bool compares_values() const {
    return target.has_values && (second == nullptr || second->has_values);
  }
};

/// Runs a case on the target, on behalf of the oracle that it names.
using Caller = std::function<Observation(const Case&, const CallOptions&, std::string_view oracle)>;

/// The oracle named in a fault that needs none: a crash, an assert or a hang of the call itself.
inline constexpr std::string_view kSandbox = "sandbox";

/// How much of a case the oracles left unjudged.
enum class Skipped : std::uint8_t { Nothing, Values, Everything };

struct Verdict {
  Observation outcome;
  bool compared = false;               // by the reference, or with a second implementation
  bool paired = false;                 // the second implementation answered it too
  bool judged = false;                 // by some oracle, or there was none to ask
  Skipped skipped = Skipped::Nothing;  // the most that any oracle did
  std::vector<Violation> faults;
  std::uint64_t exemptions = 0;  // a bit for each one that was used
};

class Trial {
 public:
  /// Makes the call. `reference` may be empty.
  Trial(const Case& test_case, const OracleContext& context, const Caller& caller,
        const reference::Overload& reference);

  const Case& test_case;
  const OracleContext& context;
  Verdict verdict;

  const Schema& schema() const { return *test_case.schema; }
  const Observation& outcome() const { return verdict.outcome; }

  /// Names the oracle whose calls and faults follow.
  void hand_to(std::string_view oracle) { oracle_ = oracle; }

  /// Makes another call. An assert in it is reported, if the call is the target's, and of the same
  /// overload. One that needs a device which an earlier call has left unusable is unsupported.
  Observation run(const Case& other, const CallOptions& options = {});

  /// What the reference says of the case, or null if it lacks the overload.
  const reference::Answer* answer();

  /// The fault is of this trial's case, unless it has its own.
  void report(Violation fault);
  /// Counts an exemption. Most leave some values unjudged.
  void exempt(Exemption exemption);

  /// Says that the oracle could not judge this much, so that its silence is not taken for a pass.
  void skip(Skipped part = Skipped::Everything) {
    verdict.skipped = std::max(verdict.skipped, part);
  }

 private:
  void ask_reference();
  void report_failure(const Case& called, const Failure& failure);

  const Caller& caller_;
  const reference::Overload& reference_;
  reference::Overload cpu_reference_;  // if the GPU cannot answer
  std::optional<ReferenceCall> reference_call_;
  bool is_targets_device_lost_ = false;
  bool is_seconds_device_lost_ = false;
  std::string_view oracle_ = kSandbox;
};

/// The fault of a call that the second implementation made, as a finding of the `against` oracle.
Violation blamed_on_second(Violation fault, const TargetInfo& second);

/// What any call must do, as a fault's `expected`.
Json result_or_rejection();

}  // namespace atenfuzz
