#include "harness/search/death.hpp"

#include <algorithm>
#include <csignal>

#include "harness/execute/libtorch/device_errors.hpp"
#include "harness/execute/sandbox/crash_record.hpp"
#include "harness/oracle/trial.hpp"
#include "harness/search/crash_site.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kOutOfBounds = "out-of-bounds";

std::string signal_name(int number) {
  constexpr std::pair<int, const char*> kNames[] = {
      {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},  {SIGILL, "SIGILL"},
      {SIGABRT, "SIGABRT"}, {SIGTRAP, "SIGTRAP"}, {SIGKILL, "SIGKILL"}};
  const auto* found = std::ranges::find(kNames, number, &std::pair<int, const char*>::first);
  return found != std::end(kNames) ? found->second : fmt::format("signal {}", number);
}

/// Which allocation trips over a damaged heap is chance.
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

Violation fault_of(const Death& death, Symbolizer& symbolizer) {
  if (death.peer_report.empty()) return fault_of(death, symbolizer.name(death.stack));
  Json json = Json::parse(death.peer_report, nullptr, false);
  if (!json.is_object()) json = Json::object();  // it was too long to be kept whole
  const std::string source = "a peer's account of its death";
  const Field words(json, source);
  if (const auto site = words.find("device_fault")) {
    return {.kind = Violation::Kind::Crash,
            .symptom = "device-fault",
            .site = site->text(),
            .detail = site->text(),
            .expected = result_or_rejection(),
            .actual = {{"outcome", "crash"}, {"message", words["message"].text()}}};
  }
  Death peers{.kind = Death::Kind::Exit, .code = 1, .in_step = !words.find("between_calls")};
  if (const auto signal = words.find("signal")) {
    const auto guard = words.find("guard");
    peers.kind = guard && guard->boolean() ? Death::Kind::GuardFault : Death::Kind::Signal;
    peers.code = static_cast<int>(signal->integer());
  } else if (const auto status = words.find("status")) {
    peers.code = static_cast<int>(status->integer());
  }
  std::vector<Frame> stack;
  const auto places = words.find("stack");
  for (std::size_t i = 0; places && i < places->length(); ++i) {
    const Field place = places->item(i);
    stack.push_back(symbolizer.name(place.item(0).text(), place.item(1).integer()));
  }
  Violation fault = fault_of(peers, stack);
  const auto message = words.find("message");
  if (message && !message->text().empty()) fault.actual["message"] = message->text();
  return fault;
}

Violation fault_of(const Death& death, std::span<const Frame> stack) {
  Violation fault{.kind = Violation::Kind::Crash,
                  .expected = result_or_rejection(),
                  .actual = {{"outcome", "crash"}}};
  switch (is_sanitizer_report(stack) ? Death::Kind::GuardFault : death.kind) {
    case Death::Kind::Timeout:
      // Where a loop is caught is luck, so it cannot be the site.
      fault = {.kind = Violation::Kind::Hang,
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
      fault.kind = Violation::Kind::Memory;
      fault.symptom = kOutOfBounds;
      fault.site = crash_site(stack);
      fault.detail =
          (death.kind == Death::Kind::GuardFault ? "an access outside a tensor in "
                                                 : "an access that AddressSanitizer forbids in ") +
          fault.site;
      fault.actual["signal"] = signal_name(death.code);
      break;
    case Death::Kind::Signal:
      fault.symptom = "fatal-signal";
      fault.site = !death.in_step || is_in_allocator(stack) ? kDamagedHeap : crash_site(stack);
      fault.detail = fmt::format("{} in {}", signal_name(death.code), fault.site);
      fault.actual["signal"] = signal_name(death.code);
  }
  fault.actual["stack"] = describe(stack);
  return fault;
}

void die_of_device_fault(const Failure& failure, const Schema& schema) {
  constexpr std::size_t kLongestMessage = 2000;
  die_with_peer(compact({{"device_fault", site_of_device_error(failure, schema)},
                         {"message", failure.message.substr(0, kLongestMessage)}}));
}

bool is_fatal(const Violation& fault) {
  return fault.kind == Violation::Kind::Crash || fault.kind == Violation::Kind::Hang ||
         fault.symptom == kOutOfBounds;
}

}  // namespace atenfuzz
