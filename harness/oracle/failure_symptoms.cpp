// The symptoms of a call that does not end cleanly, which need no oracle.
#include "harness/oracle/symptom.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kAssertWording = "INTERNAL ASSERT FAILED";

constexpr Symptom error_symptom(std::string_view name, WriteCheck* check) {
  return {.name = name,
          .check = check,
          .harm = Harm::Error,
          .rule = "an internal error is no way to reject a call"};
}

constexpr Symptom crash_symptom(std::string_view name, WriteCheck* check,
                                Precaution precaution = {}) {
  constexpr std::string_view kRule = "no call, valid or not, may crash, hang or leave its memory";
  return {
      .name = name, .check = check, .harm = Harm::Crash, .precaution = precaution, .rule = kRule};
}

/// The start of a message, which is less likely than its end to change between releases.
std::string wording_of(const Outcome& outcome) {
  constexpr std::size_t kEnough = 60;
  const std::string& message = required(outcome.message, "message");
  return message.substr(0, std::min(message.find(' ', kEnough), message.find('\n')));
}

/// `shown` is the Python function that gives the text of an error, and `unless` may excuse one.
std::string avoids(std::string_view wording, const Script& script, std::string_view shown = "str",
                   const std::string& unless = "") {
  if (script.must_return) return script.run_all();
  const std::string words = script.literal(wording);
  const std::string python =
      wording.empty() ? "str(error)" : fmt::format("{} not in {}(error)", words, shown);
  const std::string is_clean =
      script.choose(unless + python, fmt::format("!std::strstr(message_of(error), {})", words));
  return script.attempt(script.run_all(), script.expect(is_clean, "this is no clean rejection"));
}

std::string survives(const Violation& /*violation*/, const Script& script) {
  return avoids(kAssertWording, script);
}

std::string does_not_assert(const Violation& violation, const Script& script) {
  const Outcome& actual = violation.actual;
  const std::string message = actual.message.value_or("");
  if (!actual.error.empty() && !contains_any(message, {kAssertWording})) {
    return avoids(wording_of(actual), script, "str",
                  fmt::format("type(error).__name__ != {} or ", script.literal(actual.error)));
  }
  // A message that is not UTF-8 reaches Python only as the bytes that it could not decode.
  return avoids(kAssertWording, script, contains_any(message, {"\uFFFD"}) ? "repr" : "str");
}

std::string stays_under_cap(const Violation& violation, const Script& script) {
  if (!script.is_on_cpu) throw NeedsReplay("it takes a cap on the device's memory");
  // Each allocator has words of its own for running out.
  const bool ran_out = contains_any(violation.actual.message.value_or(""), {"alloc"});
  return avoids(ran_out ? "alloc" : wording_of(violation.actual), script);
}

}  // namespace

std::string avoids_the_error(const Violation& violation, const Script& script) {
  return avoids(wording_of(violation.actual), script);
}

std::string stays_in_bounds(const Violation& violation, const Script& script) {
  if (!script.is_on_cpu)
    throw NeedsReplay("the fault shows only when the device's memory is guarded");
  std::string calls = script.unless_rejected(script.run_all());
  if (violation.site.ends_with(kDamagedHeap)) {
    calls =
        script.comment("Until malloc notices.") +
        script.choose("for _ in range(50):\n" + indented(calls, 4),
                      fmt::format("for (int _ = 0; _ < 50; ++_) {{\n{}}}\n", indented(calls, 2)));
  }
  return calls + script.expect("margins_are_intact()", "the operator writes outside a tensor");
}

const Symptom kInternalAssert = error_symptom("internal-assert", does_not_assert);
const Symptom kInternalError = error_symptom("internal-error", avoids_the_error);
const Symptom kDeviceError = error_symptom("device-error", avoids_the_error);
const Symptom kFatalSignal = crash_symptom("fatal-signal", survives);
const Symptom kExit = crash_symptom("exit", survives);
const Symptom kDeviceFault = crash_symptom("device-fault", avoids_the_error);
const Symptom kTimeout = crash_symptom("timeout", survives, Precaution::Alarm);
const Symptom kOutOfBounds = crash_symptom("out-of-bounds", survives, Precaution::GuardBehind);
const Symptom kRunawayAllocation =
    crash_symptom("runaway-allocation", stays_under_cap, Precaution::MemoryCap);

}  // namespace atenfuzz
