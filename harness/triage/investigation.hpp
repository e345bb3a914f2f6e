// Takes one overload's hits to findings: each distinct one is confirmed alone, and minimized.
#pragma once

#include <vector>

#include "harness/search/case_runner.hpp"
#include "harness/triage/settings.hpp"

namespace atenfuzz {

class Investigation {
 public:
  Investigation(CaseRunner& runner, const Settings& settings)
      : runner_(runner), settings_(settings) {}

  void add(Hit hit, std::string source = {});
  std::vector<Finding> conclude();

 private:
  /// The hits of one id.
  struct Candidate {
    Hit best;
    std::string source;
    std::vector<Hit> others;  // a few later ones, in case the first was only a bystander
    std::uint64_t hits = 1;
    bool confirmed = false;
    bool minimized = false;
  };

  std::optional<Hit> reproduce(const Hit& hit, const Case& test_case, CaseRunner::Wait wait);
  void confirm(Candidate& candidate);
  /// True if the smallest case shows the violation in a fresh worker.
  bool shrink(Candidate& candidate);
  void investigate(Candidate& candidate);
  Finding finding_for(const Candidate& candidate) const;

  CaseRunner& runner_;
  const Settings& settings_;
  std::vector<Candidate> candidates_;
};

/// The finding that one hit comes to.
Finding investigate_alone(Hit hit, CaseRunner& runner, const Settings& settings);

}  // namespace atenfuzz
