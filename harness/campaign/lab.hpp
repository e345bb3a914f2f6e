// Runs cases in a sandboxed worker, and gives back their faults, fatal ones included.
#pragma once

#include <functional>
#include <vector>

#include "harness/campaign/attendant.hpp"
#include "harness/sandbox/symbolizer.hpp"

namespace atenfuzz {

class Lab {
 public:
  using OnFault = std::function<void(Fault)>;
  enum class Wait : std::uint8_t {
    Fully,        // for the timeout
    UnlessLarge,  // as `Briefly` if the case has a large argument
    Briefly,      // any slow call counts as a hang
  };

  Lab(const Settings& settings, const Path& scratch);

  /// Generates and examines one overload's cases.
  void sweep(const Schema& schema, const OnFault& on_fault);

  /// Forgets the tally and the experience of the last overload.
  void reset();
  const Tally& tally() const { return ledger_->tally; }

  /// Examines a stored case. False if it was given up at the timeout, which its size excuses.
  bool replay(const Case& test_case, const OnFault& on_fault);

  /// The faults that one oracle finds in a case, or that its calls die of.
  std::vector<Fault> examine(const Case& test_case, std::string_view oracle,
                             Wait wait = Wait::Fully);

  /// Makes the next case run in a process that has run nothing.
  void refresh() { worker_.retire(); }

 private:
  struct LastStep : Errand {
    bool timed_out;
  };

  /// Gives the step that the worker died in, if it died.
  std::optional<LastStep> ask(std::string_view request, const Schema& schema, Wait wait,
                              const OnFault& on_fault);

  const Settings& settings_;
  Shared<Ledger> ledger_;
  Worker worker_;
  Symbolizer symbolizer_;
  int overloads_ = 0;
};

}  // namespace atenfuzz
