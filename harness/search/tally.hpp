// What a campaign counts.
#pragma once

#include <array>
#include <cstdint>

#include "harness/case/case.hpp"
#include "harness/oracle/trial.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// It has no pointers, so that workers can add to it in shared memory.
struct Tally {
  std::uint64_t cases;
  std::uint64_t calls;
  std::uint64_t accepted;
  std::uint64_t compared;
  std::uint64_t paired;
  std::uint64_t judged;
  std::uint64_t unsupported;
  std::uint64_t fallbacks;  // among those, the programs that a compiler would leave to eager
  std::uint64_t new_lines;  // of a compiler
  std::uint64_t deaths;
  std::uint64_t peak_kilobytes;
  ElementCounts elements;
  Skipped skipped;                                       // the most, of any case
  std::array<std::uint64_t, kEdgeClasses.size()> edges;  // cases of each class
  std::array<std::uint64_t, 64> exemptions;
  std::array<char, 256> rejection;  // of a recent case, to show why an overload accepts none

  /// Before the case is run, since it may kill the worker.
  void add_case(const Case& test_case);
  void add_verdict(const Verdict& verdict);
  void operator+=(const Tally& more);
  /// Whether the cases were judged in the respect that the violation is in.
  bool would_have_shown(const Violation& violation) const;
  /// As a summary holds the counts of an overload.
  Json to_json() const;
};

}  // namespace atenfuzz
