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
  std::uint64_t deaths;
  std::uint64_t peak_kilobytes;
  Skipped skipped;                                       // the most, of any case
  std::array<std::uint64_t, kEdgeClasses.size()> edges;  // cases of each class
  std::array<std::uint64_t, 64> exemptions;
  std::array<char, 256> rejection;  // of a recent case, to show why an overload accepts none
};

/// Whether the cases of this tally were judged in the respect that a fault of this symptom is in.
bool would_have_shown(const Tally& tally, std::string_view symptom);

/// What came of an overload's cases: `op`, its counts, `edges`, `exemptions` and `findings`.
Json result_of(const Schema& schema, const Tally& tally, Json findings);

}  // namespace atenfuzz
