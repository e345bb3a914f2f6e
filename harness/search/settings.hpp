// How cases are made, run and judged.
#pragma once

#include <map>
#include <vector>

#include "harness/execute/sandbox/worker.hpp"
#include "harness/oracle/examiner.hpp"
#include "harness/search/line_coverage.hpp"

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
  std::size_t max_calls = 1;
  std::vector<DType> dtypes;           // if empty, any
  bool makes_special_tensors = false;  // sparse, quantized and nested ones
  bool valid_only = false;
  std::map<const Schema*, std::vector<Call>> examples;  // from which a sweep derives its cases
  // For a target that compiles.
  std::vector<const Schema*> companions;  // the overloads that a program's other calls are often of
  LineCoverage* lines = nullptr;          // if they are counted

  /// Without `--calls`, the earlier calls of a program are constructors, which have searches of
  /// their own.
  Scope scope() const { return max_calls > 1 ? Scope::EveryCall : Scope::LastCall; }
};

}  // namespace atenfuzz
