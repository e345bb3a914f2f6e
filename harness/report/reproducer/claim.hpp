// The calls that a finding is about, and what a reproducer must set up around them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/oracle/symptom.hpp"
#include "harness/report/reproducer/call.hpp"
#include "harness/report/reproducer/reproducer.hpp"

namespace atenfuzz::reproducer {

struct Claim {
  /// Paragraphs: what happens, which side is wrong, and where it was found.
  std::vector<std::string> preamble;
  Style style = Style::Operator;
  bool is_valid = false;  // so that rejecting the call would be no fix
  Release release;
  std::vector<std::string> libraries;
  RecordedSettings settings;

  Violation violation;  // whose `actual` is of the side that is wrong
  ScriptCall call;
  /// A call that is taken to be right, and the first of the case's outputs that it gives.
  std::optional<ScriptCall> equivalent;
  std::size_t equivalents_first_output = 0;
  Precaution precaution = Precaution::None;
  /// The target, if it compiles. `equivalent` is then the same program with other sizes.
  std::optional<TargetRecord> compiler;

  /// The statements that make the calls and fail while the fault shows. It may throw `NeedsReplay`.
  std::string check(Script& script) const;
  /// A backward is of the whole program, so each run of the last call repeats the earlier ones.
  bool repeats_earlier_calls() const { return violation.oracle == "backward"; }
  /// Whether the script has the calls in a function, which it compiles or transforms.
  bool defines_function() const;
  /// Whether any of the code under test is written in Python, or is a peer.
  bool needs_python() const;
  /// How long a call may take, and how much it may allocate.
  double seconds() const { return settings.timeout != 0 ? settings.timeout : 10; }
  std::int64_t memory_mb() const { return settings.memory_mb != 0 ? settings.memory_mb : 256; }
  bool is_guarded() const {
    return precaution == Precaution::GuardBehind || precaution == Precaution::GuardInFront;
  }
};

Claim claim_of(const Finding& finding, Language language, Style style = Style::Operator);

/// `Claim::check` in each language.
std::string python_check(const Claim& claim);
std::string cpp_check(const Claim& claim);

/// What the two languages' scripts share.
class ClaimScript : public Script {
 public:
  explicit ClaimScript(const Claim& claim) : claim(claim) {}

  std::string argument(std::string_view name) const override;
  std::string returned() const override;
  std::vector<std::string> tensors(Side side) const override { return call_of(side).tensors(); }

 protected:
  const ScriptCall& call_of(Side side) const;
  static std::string result_of(Side side) { return side == Side::Tested ? "result" : "expected"; }
  std::size_t position_of(std::size_t output, Side side) const {
    return side == Side::Tested ? output : output - claim.equivalents_first_output;
  }

  const Claim& claim;
};

}  // namespace atenfuzz::reproducer
