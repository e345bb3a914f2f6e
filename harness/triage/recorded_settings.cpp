#include "harness/triage/recorded_settings.hpp"

#include <array>

#include "harness/oracle/tolerance.hpp"
#include "harness/support/environment.hpp"

namespace atenfuzz {
namespace {

constexpr std::array<std::string_view, 7> kRecordedVariables = {
    "ATEN_CPU_CAPABILITY",     "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA",    "MKL_CBWR",
    "MKL_ENABLE_INSTRUCTIONS", "TRITON_INTERPRET",   "NVIDIA_TF32_OVERRIDE"};

void require_between(const Field& settings, std::string_view name, double lowest, double highest) {
  const auto member = settings.find(name);
  if (member && (member->number() < lowest || member->number() > highest)) {
    member->fail_expected(fmt::format("a number from {} to {}", lowest, highest));
  }
}

}  // namespace

Environment environment_to_record() {
  Environment environment;
  for (const std::string_view name : kRecordedVariables) {
    std::string value = environment_variable(std::string(name).c_str());
    if (!value.empty()) environment.emplace(name, std::move(value));
  }
  return environment;
}

RecordedSettings RecordedSettings::from_json(const Field& stored) {
  RecordedSettings settings;
  read_fields(stored, settings);
  if (!is_one_of(settings.reference, {"cpu", "cuda"}))
    stored["reference"].fail_expected("cpu or cuda");
  require_between(stored, "threads", 1, kMostThreads);
  require_between(stored, "timeout", kShortestTimeout, kLongestTimeout);
  require_between(stored, "memory_mb", kLeastMemoryMb, kMostMemoryMb);
  if (const auto entries = stored.find("tolerances"))
    settings.tolerances = Tolerances(*entries).to_json();
  if (const auto variables = stored.find("environment")) variables->allow_only(kRecordedVariables);
  return settings;
}

}  // namespace atenfuzz
