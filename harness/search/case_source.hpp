// Where the search loop, `WorkerSession::search`, gets its cases.
#pragma once

#include <functional>
#include <optional>

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

/// `run` has a seeded one, `fuzz` one that libFuzzer drives, and `replay` one with a stored case.
class CaseSource {
 public:
  virtual ~CaseSource() = default;

  /// Returns `nullopt` to end the search.
  virtual std::optional<Case> next() = 0;
  /// Whether a hit of the last case is to be reported.
  virtual bool wants(const Hit& /*hit*/) { return true; }
  /// Takes the last case back, with what it showed.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): those that override it keep the case
  virtual void learn(Case /*test_case*/, const Observation& /*observed*/) {}
  /// Calls `step`, which tests the next case, until that returns false.
  virtual void drive(const std::function<bool()>& step) {
    while (step()) {
    }
  }
};

class OneCase : public CaseSource {
 public:
  explicit OneCase(Case test_case) : case_(std::move(test_case)) {}
  std::optional<Case> next() override { return std::exchange(case_, std::nullopt); }

 private:
  std::optional<Case> case_;
};

}  // namespace atenfuzz
