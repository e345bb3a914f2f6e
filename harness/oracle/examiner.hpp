// Runs a case, and puts what it showed to each oracle.
#pragma once

#include <map>
#include <vector>

#include "harness/oracle/oracle.hpp"

namespace atenfuzz {

class Examiner {
 public:
  Examiner(const OracleContext& context, std::span<const Oracle* const> oracles);

  /// With `only`, no other oracle is asked.
  Verdict examine(const Case& test_case, const Caller& caller, std::string_view only = {});

 private:
  /// What is looked up once for each overload.
  struct Bound {
    reference::Overload reference;
    std::vector<std::pair<std::string_view, Judge>> judges;
  };

  const Bound& bound_for(const Schema& schema);

  const OracleContext& context_;
  std::span<const Oracle* const> oracles_;
  std::map<const Schema*, Bound> bound_;
};

}  // namespace atenfuzz
