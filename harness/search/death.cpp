#include "harness/search/death.hpp"

#include <algorithm>
#include <csignal>

#include "harness/execute/libtorch/device_errors.hpp"
#include "harness/execute/sandbox/crash_record.hpp"
#include "harness/search/crash_site.hpp"

namespace atenfuzz {
namespace {

std::string signal_name(int number) {
  constexpr std::pair<int, const char*> kNames[] = {
      {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},  {SIGILL, "SIGILL"},
      {SIGABRT, "SIGABRT"}, {SIGTRAP, "SIGTRAP"}, {SIGKILL, "SIGKILL"}};
  const auto* found = std::ranges::find(kNames, number, &std::pair<int, const char*>::first);
  return found != std::end(kNames) ? found->second : fmt::format("signal {}", number);
}

/// Any later allocation may be the one that fails on a damaged heap.
bool is_in_allocator(std::span<const Frame> stack) {
  return std::ranges::any_of(stack, [](const Frame& frame) {
    return frame.module.starts_with("libc.") &&
           matches_any_glob(frame.function, "*malloc* *free *calloc *realloc *memalign");
  });
}

/// AddressSanitizer aborts when it has described a stray access.
bool is_sanitizer_report(std::span<const Frame> stack) {
  return std::ranges::any_of(stack, [](const Frame& frame) {
    return matches_any_glob(frame.module, "*asan*") &&
           matches_any_glob(frame.function, "__asan_report_* __asan::Report*");
  });
}

std::vector<StackFrame> frames_to_report(std::span<const Frame> stack) {
  std::vector<StackFrame> frames;
  for (const auto& [function, module, offset] : targets_part(stack)) {
    frames.push_back({plain_name(function), module, fmt::format("{:#x}", offset)});
  }
  return frames;
}

}  // namespace

Violation violation_of(const Death& death, Symbolizer& symbolizer) {
  if (death.peer_report.empty()) return violation_of(death, symbolizer.name(death.stack));
  Json json = Json::parse(death.peer_report, nullptr, false);
  if (!json.is_object()) json = Json::object();  // it was too long to be kept whole
  const std::string source = "a peer's account of its death";
  const Field report(json, source);
  if (const auto site = report.find("device_fault")) {
    return {.kind = Violation::Kind::Crash,
            .symptom = kDeviceFault,
            .site = site->text(),
            .detail = site->text(),
            .expected = result_or_rejection(),
            .actual = {.outcome = "crash", .message = report["message"].text()}};
  }
  Death peers{.kind = Death::Kind::Exit, .code = 1, .in_step = !report.find("between_calls")};
  if (const auto signal = report.find("signal")) {
    const auto guard = report.find("guard");
    peers.kind = guard && guard->boolean() ? Death::Kind::GuardFault : Death::Kind::Signal;
    peers.code = static_cast<int>(signal->integer());
  } else if (const auto status = report.find("status")) {
    peers.code = static_cast<int>(status->integer());
  }
  std::vector<Frame> stack;
  const auto places = report.find("stack");
  for (std::size_t i = 0; places && i < places->length(); ++i) {
    const Field place = places->item(i);
    stack.push_back(symbolizer.name(place.item(0).text(), place.item(1).integer()));
  }
  Violation violation = violation_of(peers, stack);
  const auto message = report.find("message");
  if (message && !message->text().empty()) violation.actual.message = message->text();
  return violation;
}

Violation violation_of(const Death& death, std::span<const Frame> stack) {
  Violation violation{
      .kind = Violation::Kind::Crash, .expected = result_or_rejection(), .actual = {"crash"}};
  switch (is_sanitizer_report(stack) ? Death::Kind::GuardFault : death.kind) {
    case Death::Kind::Timeout:
      // A timeout may stop a loop anywhere, so that frame cannot be the site.
      violation = {.kind = Violation::Kind::Hang,
                   .symptom = kTimeout,
                   .site = "timeout",
                   .detail = "the call does not return in time",
                   .expected = violation.expected,
                   .actual = {"hang"}};
      break;
    case Death::Kind::Exit:
      violation.symptom = violation.site = kExit;
      violation.detail = fmt::format("the call ends the process with status {}", death.code);
      violation.actual.status = death.code;
      break;
    case Death::Kind::GuardFault:
      violation.kind = Violation::Kind::Memory;
      violation.symptom = kOutOfBounds;
      violation.site = crash_site(stack);
      violation.detail =
          (death.kind == Death::Kind::GuardFault ? "an access outside a tensor in "
                                                 : "an access that AddressSanitizer forbids in ") +
          violation.site;
      violation.actual.signal = signal_name(death.code);
      break;
    case Death::Kind::Signal:
      violation.symptom = kFatalSignal;
      violation.site = !death.in_step || is_in_allocator(stack) ? kDamagedHeap : crash_site(stack);
      violation.detail = fmt::format("{} in {}", signal_name(death.code), violation.site);
      violation.actual.signal = signal_name(death.code);
  }
  violation.actual.stack = frames_to_report(stack);
  return violation;
}

void die_of_device_fault(const Failure& failure, const Schema& schema) {
  constexpr std::size_t kLongestMessage = 2000;
  die_with_peer(compact({{"device_fault", site_of_device_error(failure, schema)},
                         {"message", failure.message.substr(0, kLongestMessage)}}));
}

bool is_fatal(const Violation& violation) {
  return violation.kind == Violation::Kind::Crash || violation.kind == Violation::Kind::Hang ||
         kOutOfBounds.is_in(violation);
}

}  // namespace atenfuzz
