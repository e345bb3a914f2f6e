#include "harness/fuzz/standalone.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "harness/case/wire.hpp"
#include "harness/report/text.hpp"
#include "harness/triage/investigation.hpp"

namespace atenfuzz {
namespace {

/// libFuzzer ends the process in many ways, none of which would remove a folder of ours. So workers
/// are put in one that has been removed already, where they can write nothing.
const Path& nowhere() {
  static const Descriptor folder = open_file(TemporaryFolder().path(), O_RDONLY);
  static const Path path = fmt::format("/proc/self/fd/{}", folder.get());
  return path;
}

/// Our own failure must not pass for a crash of the target's.
template <class Action>
auto or_exit(const Action& action) {
  try {
    return action();
  } catch (const std::exception& error) {
    fmt::print(stderr, "atenfuzz: {}\n", error.what());
    std::_Exit(2);
  }
}

/// Fuzzing services tell faults apart by the first of these lines, and libFuzzer by the second.
[[noreturn]] void announce(const Finding& finding) {
  const std::string signature = printable(fmt::format("{} {}", name(finding.kind), finding.cause));
  fmt::print(stderr, "{}\nAssertion failure: {}\nDEDUP_TOKEN: {}\n", explain_finding(finding),
             signature, signature);
  std::abort();
}

}  // namespace

Standalone::Standalone(const Settings& settings, std::vector<const Schema*> overloads,
                       std::span<std::uint8_t> counters)
    : settings_(settings),
      counters_(counters),
      feedback_(settings.target, Guidance::Blocks),
      tracer_(settings, feedback_, nowhere()),
      mutator_(settings, std::move(overloads), nowhere()),
      confirming_(settings, nowhere()) {}

std::string_view Standalone::mutate(std::string_view kept, std::string_view other, std::size_t most,
                                    std::uint64_t seed) {
  return or_exit([&] { return mutator_.mutate(kept, other, most, seed); });
}

void Standalone::test(std::string_view input) {
  // libFuzzer starts with a blank input of its own, and gives up unless that has a feature.
  if (is_blank(input)) return show_feature(counters_.data(), 0);
  Case test_case;
  try {
    test_case = case_in_text(input, settings_.context.catalog);
  } catch (const Error& error) {
    constexpr int kMostComplaints = 5;
    if (++ignored_ <= kMostComplaints) fmt::print(stderr, "atenfuzz: ignoring {}\n", error.what());
    return;
  }
  or_exit([&] { examine(test_case); });
}

void Standalone::examine(const Case& test_case) {
  Tracer::Trace trace = tracer_.run(test_case.schema(), encode(test_case));
  for (const std::uint64_t feature : trace.news) {
    show_feature(counters_.data(), Rng(feature).bits() % (counters_.size() * 8));
  }
  for (Hit& hit : trace.hits) {
    const FaultCounts::Key key = FaultCounts::key_of(hit);
    if (!fault_counts_.add(key, conditions_of(hit))) continue;
    const Finding finding = investigate_alone(std::move(hit), confirming_, settings_);
    if (finding.is_new()) announce(finding);
    fault_counts_.settle(key, finding);
  }
}

}  // namespace atenfuzz
