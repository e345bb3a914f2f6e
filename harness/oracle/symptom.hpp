// A way in which a call can be wrong. One that only one oracle reports stands in that oracle's
// file.
#pragma once

#include <string>

#include "harness/oracle/script.hpp"
#include "harness/oracle/violation.hpp"

namespace atenfuzz {

/// What a user of the operator suffers.
enum class Harm : std::uint8_t { WrongResult, Crash, Error, MissingCheck };

/// What a reproducer must set up for the fault to show, or to end.
enum class Precaution : std::uint8_t {
  None,
  GuardBehind,
  GuardInFront,
  Alarm,
  MemoryCap,
  ChildProcess,  // for a call that ends the process with status 0
};

/// The second call that a reproducer makes, if any.
enum class SecondCall : std::uint8_t { None, Equivalent, Same };

/// Gives the statements of a reproducer, which fail while the violation shows.
using WriteCheck = std::string(const Violation&, const Script&);

struct Symptom {
  std::string_view name;        // in reports
  WriteCheck* check = nullptr;  // none if only compilers have it, whose scripts are written apart
  Harm harm = Harm::WrongResult;
  bool is_in_values = false;  // so an oracle that could not judge the values would miss it
  SecondCall second_call = SecondCall::None;
  Precaution precaution = Precaution::None;
  std::string_view rule;  // that it breaks, if that is not its oracle's
  std::string_view
      fault;  // what a root says that the operator does, if "has the symptom" is unclear

  operator std::string() const { return std::string(name); }  // NOLINT(google-explicit-constructor)
  bool is_in(const Violation& violation) const { return violation.symptom == name; }
};

/// The site of a death that comes after the damage was done.
inline constexpr std::string_view kDamagedHeap = "a damaged heap";

/// Of a call that does not end cleanly, in failure_symptoms.cpp.
extern const Symptom kInternalAssert, kInternalError, kFatalSignal, kExit, kOutOfBounds, kTimeout,
    kDeviceFault, kDeviceError, kRunawayAllocation;
/// Of a call that ends otherwise than it should, in result_symptoms.cpp. Any oracle may report
/// them.
extern const Symptom kAcceptsInvalid, kRejectsValid, kWrongCount, kWrongDType, kWrongShape,
    kWrongValue;
/// In gradient_symptom.cpp.
extern const Symptom kWrongGradient;

/// The call returns, or raises any error but the one that the violation has.
WriteCheck avoids_the_error;
/// Nothing is written beside a tensor. It needs `Precaution::GuardBehind`.
WriteCheck stays_in_bounds;

/// A member of an outcome that a check needs. It throws if a stored finding lacks it.
template <class T>
const T& required(const std::optional<T>& member, std::string_view name) {
  if (!member) throw Error("its outcomes lack '{}'", name);
  return *member;
}

}  // namespace atenfuzz
