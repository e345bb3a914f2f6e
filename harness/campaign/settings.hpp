// What a campaign runs with, and what it counts.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "harness/oracle/oracle.hpp"
#include "harness/sandbox/worker.hpp"
#include "harness/triage/known.hpp"

namespace atenfuzz {

struct Settings {
  Target& target;
  Bench bench;
  std::vector<OracleKind> oracles;
  KnownFindings known;
  Limits limits;
  std::size_t jobs = 1;
  std::uint64_t seed = 0;
  std::uint64_t cases = 0;  // for each overload
  std::int64_t max_elements = 0;
};

/// It has no pointers, so that workers can add to it in shared memory.
struct Tally {
  std::uint64_t cases;
  std::uint64_t calls;
  std::uint64_t accepted;
  std::uint64_t compared;
  std::uint64_t unsupported;
  std::uint64_t deaths;
  std::uint64_t peak_kilobytes;
  std::array<std::uint64_t, 64> exemptions;
  std::array<char, 256> rejection;  // of a recent case, to show why an overload accepts none
};

}  // namespace atenfuzz
