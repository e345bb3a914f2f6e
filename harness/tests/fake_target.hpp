// Puts a case past an oracle, with a function in place of the target.
#pragma once

#include <functional>

#include "harness/oracle/examiner.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {

struct FakeTarget {
  std::function<Observation(const Case&, const CallOptions&)> run;
  std::string device = "cpu";
  int calls = 0;

  Verdict examine(const std::string& oracle, const Case& test_case) {
    const TargetInfo info = target_on(device);
    const OracleContext context{.catalog = catalog(), .target = info};
    const auto oracles = select_oracles({&oracle, 1});
    Examiner examiner(context, oracles);
    return examiner.examine(test_case,
                            [&](const Case& called, const CallOptions& options, std::string_view) {
                              ++calls;
                              return run(called, options);
                            });
  }

  /// The symptoms of the faults, or "quiet".
  std::string symptoms(const std::string& oracle, const Case& test_case) {
    std::string found;
    for (const Violation& fault : examine(oracle, test_case).hits) {
      found += (found.empty() ? "" : " ") + fault.symptom;
    }
    return found.empty() ? "quiet" : found;
  }
};

inline FakeTarget always(const Observation& outcome) {
  return {[outcome](const Case&, const CallOptions&) { return outcome; }};
}

}  // namespace atenfuzz::testing
