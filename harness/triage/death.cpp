#include "harness/triage/death.hpp"

#include <cstring>

#include "harness/oracle/trial.hpp"
#include "harness/triage/crash_site.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kOutOfBounds = "out-of-bounds";

Json describe(std::span<const Frame> stack) {
  Json frames = Json::array();
  for (const Frame& frame : targets_part(stack)) {
    frames.push_back({{"function", plain_name(frame.function)},
                      {"module", frame.module},
                      {"offset", fmt::format("{:#x}", frame.offset)}});
  }
  return frames;
}

}  // namespace

Fault fault_of(const Death& death, std::span<const Frame> stack) {
  Fault fault{.kind = Fault::Kind::Crash,
              .expected = result_or_rejection(),
              .actual = {{"outcome", "crash"}}};
  switch (death.kind) {
    case Death::Kind::Timeout:
      // Where a loop is caught is luck, so it cannot be the site.
      fault = {.kind = Fault::Kind::Hang,
               .symptom = "timeout",
               .site = "timeout",
               .detail = "the call does not return in time",
               .expected = fault.expected,
               .actual = {{"outcome", "hang"}}};
      break;
    case Death::Kind::Exit:
      fault.symptom = fault.site = "exit";
      fault.detail = fmt::format("the call ends the process with status {}", death.code);
      fault.actual["status"] = death.code;
      break;
    case Death::Kind::GuardFault:
    case Death::Kind::Signal: {
      const bool hit_guard = death.kind == Death::Kind::GuardFault;
      const char* abbreviation = sigabbrev_np(death.code);
      const std::string signal =
          abbreviation != nullptr ? fmt::format("SIG{}", abbreviation) : std::to_string(death.code);
      if (hit_guard) fault.kind = Fault::Kind::Memory;
      fault.symptom = hit_guard ? kOutOfBounds : "fatal-signal";
      fault.site = crash_site(stack);
      fault.detail =
          fmt::format("{} in {}", hit_guard ? "an access outside a tensor" : signal, fault.site);
      fault.actual["signal"] = signal;
    }
  }
  fault.actual["stack"] = describe(stack);
  return fault;
}

bool is_fatal(const Fault& fault) {
  return fault.kind == Fault::Kind::Crash || fault.kind == Fault::Kind::Hang ||
         fault.symptom == kOutOfBounds;
}

}  // namespace atenfuzz
