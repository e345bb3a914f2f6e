// The target of an ordinary libFuzzer program, whose corpus and artifacts are libFuzzer's own.
#pragma once

#include <span>

#include "harness/fuzz/fault_counts.hpp"
#include "harness/fuzz/input_mutator.hpp"
#include "harness/fuzz/libfuzzer.hpp"
#include "harness/fuzz/tracer.hpp"

namespace atenfuzz {

/// Calls are made in a sandbox here too. So a known crash does not stop the program, a large
/// argument that runs out of time or memory is excused, and whatever does stop it has been
/// confirmed alone.
class Standalone final : public FuzzTarget {
 public:
  /// `counters` are libFuzzer's extra ones, in which new blocks are shown.
  Standalone(const Settings& settings, std::vector<const Schema*> overloads,
             std::span<std::uint8_t> counters);

  std::string_view mutate(std::string_view kept, std::string_view other, std::size_t most,
                          std::uint64_t seed) override;
  /// Aborts at a new finding, after printing its signature.
  void test(std::string_view input) override;

 private:
  void examine(const Case& test_case);

  const Settings& settings_;
  std::span<std::uint8_t> counters_;
  Feedback feedback_;
  Tracer tracer_;
  InputMutator mutator_;
  CaseRunner confirming_;
  FaultCounts fault_counts_;
  std::uint64_t ignored_ = 0;
};

}  // namespace atenfuzz
