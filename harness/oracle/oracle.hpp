// An oracle judges a call. To add one, write a file that defines it, and name it in oracle.cpp.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/oracle/symptom.hpp"
#include "harness/oracle/trial.hpp"

namespace atenfuzz {

/// Reports what it finds wrong to the trial.
using Judge = std::function<void(Trial&)>;

struct Oracle {
  std::string_view name;  // as `--oracles` takes it
  std::string_view rule;  // what it holds a call to, for reports
  /// Gives the judge of one overload, or an empty function if the oracle does not apply there.
  Judge (*bind)(const Schema&, const OracleContext&);
  std::vector<const Symptom*> symptoms;  // its own, if it has any
  bool TargetInfo::* needs = nullptr;
  /// If it compares with an equivalent call, what a reproducer's variables for that begin with.
  /// Without one, a reproducer does not make that call.
  std::string_view equivalent_prefix;
  /// Whether it can also judge a call that cannot be taken out of its program, such as one on a
  /// sparse tensor.
  bool judges_in_place = false;
  bool demands_result = false;  // so that rejecting the call would be no fix
  /// Whether a case that is put to it alone must run in a process that has run nothing.
  bool needs_fresh_worker = false;

  bool needs_python() const { return needs == &TargetInfo::has_transforms; }
};

/// What `--oracles` takes.
std::vector<std::string_view> oracle_names();

/// The oracles of these names; all if there are none, and none for `none`.
std::vector<const Oracle*> select_oracles(std::span<const std::string> names);

bool can_judge(const Oracle& oracle, const TargetInfo& target);

/// Drops those that cannot judge this target. One that was asked for by name is an error.
void fit_oracles(std::vector<const Oracle*>& oracles, bool were_named, const TargetInfo& target);

/// A finding of a later version may name others, for which these give stand-ins.
const Oracle& oracle_of(const Violation& violation);
const Symptom& symptom_of(const Violation& violation);

/// The rule that it breaks, in words.
std::string_view rule_of(const Violation& violation);

}  // namespace atenfuzz
