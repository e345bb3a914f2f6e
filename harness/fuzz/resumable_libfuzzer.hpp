// libFuzzer as a loop that can be left and resumed.
#pragma once

#include <ucontext.h>

#include <chrono>
#include <exception>
#include <vector>

#include "harness/fuzz/libfuzzer.hpp"

namespace atenfuzz {

/// libFuzzer never returns, and takes longer to start than a worker does. So it runs on a stack of
/// its own: it is started once, before any fork, and each worker resumes its own copy. A process
/// can have only one.
class ResumableLibFuzzer final : private FuzzTarget {
 public:
  ResumableLibFuzzer();

  /// Has libFuzzer drive `target` for about that long, or until that calls `stop`. An exception
  /// there is thrown here.
  void run(FuzzTarget& target, std::chrono::microseconds time);
  void stop() { end_ = {}; }

 private:
  std::string_view mutate(std::string_view kept, std::string_view other, std::size_t most,
                          std::uint64_t seed) override;
  void test(std::string_view input) override;
  template <class Action>
  void attempt(const Action& action);

  std::vector<std::byte> stack_;
  ucontext_t inside_{};
  ucontext_t outside_{};
  FuzzTarget* target_ = nullptr;
  std::chrono::steady_clock::time_point end_;
  std::exception_ptr error_;
};

}  // namespace atenfuzz
