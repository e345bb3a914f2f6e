// Takes one overload's faults to findings: each distinct one is confirmed alone, then minimized.
#pragma once

#include <string>
#include <vector>

#include "harness/campaign/lab.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {

class Investigation {
 public:
  Investigation(Lab& lab, const Settings& settings) : lab_(lab), settings_(settings) {}

  void add(Fault fault, std::string source = {});

  /// The findings as they are stored.
  Json conclude();

 private:
  struct Suspect {
    Finding finding;
    /// Later cases with the same fault, in case the first was only a bystander.
    std::vector<Fault> others;
  };

  std::optional<Fault> reproduce(const Fault& fault, const Case& test_case, Lab::Wait wait);
  void confirm(Suspect& suspect);
  /// True if the smallest case shows the fault in a fresh worker.
  bool shrink(Finding& finding);
  void investigate(Suspect& suspect);
  Json stored(const Finding& finding) const;

  Lab& lab_;
  const Settings& settings_;
  std::vector<Suspect> suspects_;
};

/// The finding that one fault comes to, as it is stored.
Json investigate_alone(Fault fault, Lab& lab, const Settings& settings);

}  // namespace atenfuzz
