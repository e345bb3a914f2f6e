// Says whether a case did something that no earlier one had.
#pragma once

#include <span>
#include <vector>

#include "harness/execute/coverage/coverage.hpp"
#include "harness/execute/sandbox/shared_set.hpp"
#include "harness/execute/target.hpp"
#include "harness/fuzz/fuzz.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

class Feedback {
 public:
  /// Blocks are counted under any guidance. Where they cannot be, it says so, and outcomes guide in
  /// their place.
  Feedback(const Target& target, Guidance wanted);

  bool guides() const { return guidance_ != Guidance::None; }

  /// A worker calls this before its first case.
  void join() { coverage_.join(); }

  /// The features that were new in the calls since this process last asked, which were for this
  /// case. Without guidance there are none.
  std::span<const std::uint64_t> take_news(const Case& test_case, const Observation& outcome);

  /// How much was new in a program that a compiler was given, by its tally.
  std::uint64_t news_of_program(const Case& program, const Tally& tally);
  /// Null unless the target counts them.
  LineCoverage* lines() { return lines_ ? &*lines_ : nullptr; }

  /// Makes everything new again. No worker may be running.
  void forget();

  /// `guidance`, and if blocks are counted, `blocks` and `blocks_by_library`, or else `lines`.
  Json to_json() const;

 private:
  std::vector<Path> libraries_;  // whose blocks are counted
  Guidance guidance_;
  Coverage coverage_;
  std::optional<LineCoverage> lines_;
  SharedSet outcomes_;
  std::vector<std::uint64_t> news_;
};

}  // namespace atenfuzz
