// An oracle judges a trial. To add one, write its file, declare it here and list it in oracle.cpp.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

using Oracle = std::function<void(Trial&)>;

/// Gives the oracle for one overload, or an empty function if it does not apply there.
using BindOracle = Oracle(const Schema&, const OracleContext&);

BindOracle reference_oracle, memory_oracle, uninit_oracle, variant_oracle, layout_oracle,
    batch_oracle, backward_oracle, device_oracle, against_oracle;

struct OracleKind {
  std::string_view name;
  BindOracle* bind;
  bool TargetInfo::* needs = nullptr;
};

/// What `--oracles` takes.
std::vector<std::string_view> oracle_names();

/// The oracles of these names; all if there are none, and none for `none`.
std::vector<OracleKind> select_oracles(std::span<const std::string> names);

/// Drops those that cannot judge this target. One that was asked for by name is an error.
void fit_oracles(std::vector<OracleKind>& oracles, bool were_named, const TargetInfo& target);

/// Runs the cases of one overload past the oracles.
class OracleSet {
 public:
  OracleSet(const Schema& schema, const OracleContext& context, std::span<const OracleKind> kinds);

  /// With `only`, no other oracle is asked.
  Verdict examine(const Case& test_case, const Caller& caller, std::string_view only = {}) const;

 private:
  using Bound = std::pair<std::string_view, Oracle>;

  const OracleContext& context_;
  reference::Overload reference_;
  bool is_sandbox_alone_;
  std::vector<Bound> oracles_;
};

}  // namespace atenfuzz
