// Takes one overload's hits to findings: each distinct one is confirmed alone, minimized, and given
// its trigger and its root.
#pragma once

#include <map>
#include <vector>

#include "harness/triage/shrinker.hpp"

namespace atenfuzz {

class Investigation {
 public:
  Investigation(CaseRunner& runner, const Settings& settings)
      : runner_(runner), settings_(settings), shrinker_(runner, settings) {}

  void add(Hit hit, std::string source = {});
  std::vector<Finding> conclude();

 private:
  struct Sighting {
    Hit hit;
    std::string source;
    Trigger has;              // as if the call were invalid, since the reference is not asked yet
    std::uint64_t count = 1;  // with the later ones that are just like it
  };
  /// The hits of one id. They may still be of several faults, which need different things.
  struct Group {
    std::string id;
    bool is_inherited;
    std::vector<Sighting> sightings;
    /// How many hits have had the same, and the position of the last that was kept.
    std::map<std::string, std::pair<std::int64_t, std::size_t>> by_circumstances;
  };
  struct Candidate {
    Hit original;
    Hit best;
    bool is_inherited = false;
    bool confirmed = false;
    bool minimized = false;
  };

  void confirm(Candidate& candidate);
  /// True if the smallest case shows the violation in a fresh worker.
  bool shrink(Candidate& candidate);
  Finding investigate(const Sighting& sighting, bool is_inherited);
  /// Removes those that the finding explains, and gives their number.
  std::uint64_t take_explained(std::vector<Sighting>& sightings, const Finding& finding);

  CaseRunner& runner_;
  const Settings& settings_;
  Shrinker shrinker_;
  std::vector<Group> groups_;
};

/// The finding that one hit comes to.
Finding investigate_alone(Hit hit, CaseRunner& runner, const Settings& settings);

}  // namespace atenfuzz
