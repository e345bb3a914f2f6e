// Runs a case, and puts what it showed to each oracle.
#pragma once

#include <map>
#include <vector>

#include "harness/oracle/oracle.hpp"

namespace atenfuzz {

/// Which calls of a program the oracles judge. Each is run in any case, so that a crash is charged
/// to the call that has it.
/// A target that compiles is judged on the whole program, and with `OtherValues` also on more
/// inputs.
enum class Scope : std::uint8_t { LastCall, EveryCall, OtherValues };

class Examiner {
 public:
  Examiner(const OracleContext& context, std::span<const Oracle* const> oracles);

  /// With `only`, no other oracle is asked. That one need not be among those selected.
  Verdict examine(const Case& test_case, const Caller& caller, std::string_view only = {},
                  Scope scope = Scope::EveryCall);

 private:
  /// What is looked up once for each overload.
  struct Bound {
    reference::Overload reference;
    std::vector<std::pair<const Oracle*, Judge>> judges;
  };

  const Bound& bound_for(const Schema& schema);
  void judge(Trial& trial, std::string_view only);

  const OracleContext& context_;
  std::span<const Oracle* const> oracles_;
  std::map<const Schema*, Bound> bound_;
};

}  // namespace atenfuzz
