// How cases are made, run and judged.
#pragma once

#include <vector>

#include "harness/execute/sandbox/worker.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {

inline constexpr std::int64_t kUsualMaxElements = 4096;

struct SearchSettings {
  Target& target;
  Implementation* second = nullptr;  // what it is held against, if anything
  OracleContext context;
  std::vector<const Oracle*> oracles;
  Limits limits;

  std::uint64_t seed = 0;
  std::uint64_t cases = 0;  // for each overload
  std::int64_t max_elements = kUsualMaxElements;
  bool valid_only = false;
};

}  // namespace atenfuzz
