// Runs cases in a sandboxed worker, and gives back their faults, fatal ones included.
#pragma once

#include <functional>
#include <vector>

#include "harness/campaign/attendant.hpp"

namespace atenfuzz {

class Lab {
 public:
  using OnFault = std::function<void(Fault)>;
  enum class Wait : std::uint8_t {
    Fully,        // for the timeout
    UnlessLarge,  // as `Briefly` if the case has a large argument
    Briefly,      // any slow call counts as a hang
  };
  struct LastStep : Errand {
    bool timed_out;
  };

  Lab(const Settings& settings, const Path& scratch, Attendant::Routine routine = {});

  /// Has the worker run the routine, on cases of one overload. Gives the step that it died in, if
  /// it died.
  std::optional<LastStep> perform(std::string_view request, const Schema& schema, Wait wait,
                                  const OnFault& on_fault) {
    return ask(routine_request(request), schema, wait, on_fault);
  }

  /// Begins a new tally. After many, it takes a new worker too, since LibTorch's caches grow.
  void reset();
  const Tally& tally() const { return *tally_; }

  /// Examines a stored case. False if it was given up at the timeout, which its size excuses.
  bool replay(const Case& test_case, const OnFault& on_fault);

  /// The faults that one oracle finds in a case, or that its calls die of.
  std::vector<Fault> examine(const Case& test_case, std::string_view oracle,
                             Wait wait = Wait::Fully);

  /// Makes the next case run in a process that has run nothing.
  void refresh() { worker_.retire(); }

 private:
  std::optional<LastStep> ask(std::string_view request, const Schema& schema, Wait wait,
                              const OnFault& on_fault);

  const Settings& settings_;
  Shared<Tally> tally_;
  Worker worker_;
  int resets_ = 0;  // since the worker was new
};

}  // namespace atenfuzz
