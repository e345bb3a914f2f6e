// Minimizes a hit while it keeps the same fault.
#pragma once

#include "harness/search/case_runner.hpp"
#include "harness/triage/settings.hpp"

namespace atenfuzz {

class Shrinker {
 public:
  using Filter = std::function<bool(const Hit&)>;

  Shrinker(CaseRunner& runner, const Settings& settings) : runner_(runner), settings_(settings) {}

  /// The same violation in another case, if that has it.
  std::optional<Hit> reproduce(const Hit& hit, const Case& test_case, CaseRunner::Wait wait,
                               std::optional<std::size_t> stage = {});

  /// No step adds a condition, or makes the call less surely valid. Each must pass `filter` too.
  Hit smallest(const Hit& hit, const Filter& filter = {});

  /// What the reference says of the hit's call.
  Ruling ruling_on(const Hit& hit);

 private:
  Hit smallest_at(std::optional<std::size_t> stage, const Hit& hit, const Filter& filter);

  CaseRunner& runner_;
  const Settings& settings_;
};

}  // namespace atenfuzz
