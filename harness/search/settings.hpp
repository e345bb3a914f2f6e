// What a campaign runs with.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/execute/sandbox/worker.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/triage/known.hpp"

namespace atenfuzz {

inline constexpr std::int64_t kUsualMaxElements = 4096;

struct Settings {
  Target& target;
  Implementation* second = nullptr;  // what it is held against, if anything
  OracleContext context;
  std::vector<OracleKind> oracles;
  KnownFindings known;
  Limits limits;
  std::size_t jobs = 1;
  Json recorded;  // the `settings` of its findings
  std::uint64_t seed = 0;
  std::uint64_t cases = 0;  // for each overload
  std::int64_t max_elements = kUsualMaxElements;
  bool valid_only = false;
  Seconds time_to_minimize = Seconds::max();  // one fatal fault
};

}  // namespace atenfuzz
