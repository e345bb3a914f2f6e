#include "harness/triage/validity.hpp"

#include <unistd.h>

#include "harness/execute/sandbox/child.hpp"
#include "harness/oracle/reference_call.hpp"

namespace atenfuzz {

std::string judge_validity(const Violation& fault, Release release) {
  if (fault.oracle == "reference" && fault.symptom == "accepts-invalid") return "invalid";
  if (fault.oracle == "reference" && fault.symptom == "rejects-valid") return "valid";
  const auto overload = find_reference(*fault.test_case.schema, reference::Backend::Cpu);
  if (!overload) return "unknown";
  const auto ask = [&]() -> std::string {
    const ReferenceCall call(overload, fault.test_case, release);
    if (std::holds_alternative<reference::Rejection>(call.answer())) return "invalid";
    const auto* outputs = std::get_if<reference::Outputs>(&call.answer());
    return outputs != nullptr && !outputs->may_reject ? "valid" : "unknown";
  };
  if (fault.oracle == "reference" && fault.kind == Violation::Kind::Mismatch) return ask();
  // No worker has put this case to the reference, and it must not cost the job.
  const Child asker([&](const Channel& parent) {
    constexpr unsigned kSeconds = 10;
    alarm(kSeconds);
    try {
      parent.send(ask());
    } catch (const std::exception&) {
      parent.send("unknown");
    }
  });
  return asker.channel().receive().value_or("unknown");
}

}  // namespace atenfuzz
