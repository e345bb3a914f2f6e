// Changes a failing case, and sees what becomes of its fault.
#pragma once

#include <functional>

#include "harness/search/case_runner.hpp"

namespace atenfuzz {

enum class Response : std::uint8_t {
  Shows,     // the same fault
  Cures,     // the call returns, with no fault
  Spoils,    // it is rejected, or has another fault
  Unjudged,  // it returns, but the oracle cannot tell whether the fault is there
  Nothing,   // the case is as it was, or is one that the target does not support
};

class Experiment {
 public:
  using Change = std::function<void(Case&)>;

  Experiment(CaseRunner& runner, Hit hit) : runner_(runner), hit_(std::move(hit)) {}

  const Case& test_case() const { return hit_.test_case; }

  Response effect_of(const Change& change);
  /// The same, and later changes start from this one if the fault still shows.
  Response adopt(const Change& change);

 private:
  CaseRunner& runner_;
  Hit hit_;
};

/// A change that makes `change` to every tensor.
Experiment::Change on_each_tensor(std::function<void(Tensor&)> change);

}  // namespace atenfuzz
