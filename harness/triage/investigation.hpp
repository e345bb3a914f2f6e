// Takes one overload's faults to findings: each distinct one is confirmed alone, then minimized.
#pragma once

#include <string>
#include <vector>

#include "harness/search/case_runner.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {

class Investigation {
 public:
  Investigation(CaseRunner& runner, const Settings& settings)
      : runner_(runner), settings_(settings) {}

  void add(Violation fault, std::string source = {});

  /// The findings as they are stored.
  Json conclude();

 private:
  struct Candidate {
    Finding finding;
    /// Later cases with the same fault, in case the first was only a bystander.
    std::vector<Violation> others;
  };

  std::optional<Violation> reproduce(const Violation& fault, const Case& test_case,
                                     CaseRunner::Wait wait);
  void confirm(Candidate& candidate);
  /// True if the smallest case shows the fault in a fresh worker.
  bool shrink(Finding& finding);
  void investigate(Candidate& candidate);
  Json stored(const Finding& finding) const;

  CaseRunner& runner_;
  const Settings& settings_;
  std::vector<Candidate> candidates_;
};

/// The finding that one fault comes to, as it is stored.
Json investigate_alone(Violation fault, CaseRunner& runner, const Settings& settings);

}  // namespace atenfuzz
