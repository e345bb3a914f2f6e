// What a finding says should hold and does not, in terms that either language can test.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/case/release.hpp"
#include "harness/report/reproducer/call.hpp"
#include "harness/triage/recorded_settings.hpp"

namespace atenfuzz::reproducer {

/// One of a call's outputs, numbered as in a finding: what it writes, and then what it returns.
struct Output {
  std::size_t index = 0;
  bool is_number = false;
};

/// The call returns, or raises any error but this one.
struct EndsCleanly {
  std::string wording;
  std::string error_type;  // if the wording alone does not tell
  bool is_garbled = false;
};
struct FitsStorage {
  std::string place;  // an argument, "the result" or "a gradient"
};
struct StaysInBounds {
  int calls = 1;  // more where only `malloc` can notice, which it does by chance
};
struct Updates {
  std::string argument;
};
struct LeavesUnchanged {
  std::string argument;
};
struct IgnoresFreshMemory {
  Output output;
};
struct DoesNotWarn {};
/// With a twin, these two hold unless it does otherwise.
struct Returns {};
struct IsRejected {};
struct HasCount {
  std::size_t count;
};
struct HasDType {
  Output output;
  DType dtype;
};
struct HasShape {
  Output output;
  Shape shape;
};
struct HasElement {
  Output output;
  Shape index;
  Tensor value;  // zero-dim
  double tolerance;
  bool is_about_sign;
};
/// The recorded outputs break a rule that takes the reference to test.
struct DiffersFromRecord {
  std::vector<std::pair<Output, Tensor>> leading_elements;
};
struct MatchesTwin {
  std::string aspect;  // `dtype`, `shape` or `value`
  Output output;
  Output twins_output;
  DType dtype;
};
struct HasGradient {
  std::size_t input;
  Shape index;
};
struct Differentiates {};
struct IsConnected {};
struct NeedsReplay {
  std::string reason;
};

using Check = std::variant<EndsCleanly, FitsStorage, StaysInBounds, LeavesUnchanged, Updates,
                           IgnoresFreshMemory, DoesNotWarn, Returns, IsRejected, HasCount, HasDType,
                           HasShape, HasElement, DiffersFromRecord, MatchesTwin, HasGradient,
                           Differentiates, IsConnected, NeedsReplay>;

/// What must be set up for the fault to show, or to end.
enum class Precaution : std::uint8_t {
  None,
  GuardBehind,
  GuardInFront,
  Alarm,
  MemoryCap,
  ChildProcess,  // for a call that ends the process with status 0
};

struct Claim {
  /// Paragraphs: what happens, which side is wrong, and where it was found.
  std::vector<std::string> preamble;
  Release release;
  std::vector<std::string> libraries;
  RecordedSettings settings;
  Call call;
  /// A call that is taken to be right. It is made first.
  std::optional<Call> twin;
  Check check;
  Precaution precaution = Precaution::None;
  bool runs_backward = false;
  /// Whether a fix may be to reject the call, where the check is of its result.
  bool may_reject = true;

  /// Whether any of the code under test is written in Python, or is a peer.
  bool needs_python() const;
  /// How long a call may take, and how much it may allocate.
  double seconds() const { return settings.timeout != 0 ? settings.timeout : 10; }
  std::int64_t memory_mb() const { return settings.memory_mb != 0 ? settings.memory_mb : 256; }

  bool is_guarded() const {
    return precaution == Precaution::GuardBehind || precaution == Precaution::GuardInFront;
  }
};

Claim claim_of(const Json& finding);

}  // namespace atenfuzz::reproducer
