// One call and what it showed, as the oracles see them, and what they make of it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "harness/case/last_call.hpp"
#include "harness/execute/target.hpp"
#include "harness/oracle/reference_call.hpp"
#include "harness/oracle/tolerance.hpp"
#include "harness/oracle/violation.hpp"

namespace atenfuzz {

using reference::Exemption;

struct FunctionContract;

/// What is the same for every case of a run.
struct OracleContext {
  const Catalog& catalog;
  const TargetInfo& target;
  reference::Backend backend = reference::Backend::Cpu;
  bool strict = false;
  Tolerances tolerances;
  const TargetInfo* second = nullptr;          // what the target is held against, if anything
  const FunctionContract* contract = nullptr;  // if the target is a user's function

  bool compares_values() const {
    return target.has_values && (second == nullptr || second->has_values);
  }
};

/// Runs a case on the target, on behalf of the oracle that it names.
using Caller = std::function<Observation(const Case&, const CallOptions&, std::string_view oracle)>;

/// How much of a case the oracles left unjudged.
enum class Skipped : std::uint8_t { Nothing, Values, Everything };

/// Of the outputs for which the reference has an answer.
struct ElementCounts {
  std::uint64_t all;
  std::uint64_t exempt;

  void operator+=(const ElementCounts& more) {
    all += more.all;
    exempt += more.exempt;
  }
};

struct Verdict {
  Observation observed;
  bool compared = false;                // by the reference, or with a second implementation
  bool paired = false;                  // the second implementation answered it too
  bool judged = false;                  // by some oracle, or there was none to ask
  Skipped skipped = Skipped::Nothing;   // the most that any oracle did
  std::optional<std::size_t> ended_at;  // the call at which a program stopped short of its last
  std::vector<Hit> hits;
  std::uint64_t exemptions = 0;  // a bit for each one that was used
  ElementCounts elements{};

  void add(Exemption exemption) { exemptions |= std::uint64_t{1} << static_cast<int>(exemption); }
};

class Trial {
 public:
  /// Runs the case. `reference` is that of its last call, and may be empty.
  Trial(const Case& test_case, const OracleContext& context, const Caller& caller,
        const reference::Overload& reference);

  const Case& test_case;
  const OracleContext& context;
  Verdict verdict;
  /// Whether an earlier call of the program wrote to overlapping elements.
  bool follows_overlapping_write = false;

  /// The call that is judged, with the tensors that it was given.
  const Call& call() const { return in_program_ ? in_program_->call : test_case.last(); }
  /// False if the program did not reach it, or its arguments could not be read.
  bool has_call() const { return in_program_ || !test_case.is_program(); }
  /// Whether `call`, made alone, must do just what it does in the case.
  bool stands_alone() const { return !in_program_ || in_program_->stands_alone; }
  /// That of the first argument which is not strided, if there is one.
  Form form() const { return in_program_ ? in_program_->form : Form::Strided; }
  std::vector<Placement> placements_of_arguments() const {
    return in_program_ ? in_program_->placements : placements_of(call());
  }
  /// Whether a tensor that it writes shares storage, within itself or with another argument.
  bool has_overlapping_write() const;
  const Schema& schema() const { return test_case.schema(); }
  const Observation& observed() const { return verdict.observed; }

  /// Names the oracle whose calls and faults follow.
  void hand_to(std::string_view oracle) { oracle_ = oracle; }

  /// Makes another call. An assert in it is reported, if the call is the target's, and of the same
  /// overload. One that needs a device which an earlier call has left unusable is unsupported.
  Observation run(const Case& other, const CallOptions& options = {});

  Observation run(Call other, const CallOptions& options = {}) {
    return run(Case(std::move(other)), options);
  }
  /// Has the oracle at work judge another call of the overload, and takes what it makes of that.
  void judge_instead(const Case& other, const std::function<void(Trial&)>& judge);
  /// The same call again, on the same values, with other options.
  Observation rerun(const CallOptions& options = {});
  /// What the reference says of the call, or null if it lacks the overload.
  const reference::Answer* answer();

  /// `actual` is what this trial observed, unless it is given. The second form is for a case that
  /// the oracle has derived.
  void report(Violation violation) { report(std::move(violation), test_case); }
  void report(Violation violation, const Case& shown_by);
  /// Reports a rejection that is an accident, unless an oracle has said more about the call.
  void report_internal_error();
  /// Counts an exemption. Most leave some values unjudged.
  void exempt(Exemption exemption);

  /// Says that the oracle could not judge this much, so that its silence is not taken for a pass.
  void skip(Skipped part = Skipped::Everything) {
    verdict.skipped = std::max(verdict.skipped, part);
  }

 private:
  void call_reference();
  void report_failure(const Case& called, const Observation& seen, const Failure& failure);

  std::optional<LastCall> in_program_;
  const Caller& caller_;
  const reference::Overload& reference_;
  reference::Overload cpu_reference_;  // if the GPU cannot answer
  std::optional<ReferenceCall> reference_call_;
  bool is_targets_device_lost_ = false;
  bool is_seconds_device_lost_ = false;
  std::string_view oracle_ = kSandbox;
};

/// Makes it a violation of the second implementation's, found by the `against` oracle.
void blame_second(Violation& violation, const TargetInfo& second);

}  // namespace atenfuzz
