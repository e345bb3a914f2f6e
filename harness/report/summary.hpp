// Adds up the results of a run's overloads, in the format of docs/reports.md.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/report/untested.hpp"
#include "harness/support/json.hpp"
#include "harness/triage/finding_set.hpp"

namespace atenfuzz {

class Summary {
 public:
  /// `settings` holds the members that describe the run. CPU time counts from now for child
  /// processes, so that fetching a release and compiling its adapter do not.
  explicit Summary(Json settings);

  /// Adds or replaces members that describe the run.
  void describe(const Json& members) { settings_.update(members); }

  /// Adds to the run's totals.
  void add_counts(const Json& counts);
  /// Adds to one overload's counts.
  void add_overload(const std::string& name, const Json& counts);
  /// Says why an overload is untested, in case no counts of it come.
  void leave_out(const std::string& op, std::string why) { left_out_[op] = std::move(why); }

  /// Gives the one that is kept, as `FindingSet` does.
  const Finding& add_finding(Finding finding) { return findings_.add(std::move(finding)); }
  /// Adds a known entry that did not show in a `share` of its overloads. It is stale once the
  /// shares add up to 1.
  void add_unseen(Json entry);

  const std::vector<Finding>& findings() const { return findings_.all(); }
  std::uint64_t total(const std::string& count) const;

  Json to_json(bool is_complete) const;

 private:
  Json settings_;
  double earlier_child_seconds_;
  std::map<std::string, Json> ops_;
  Untested left_out_;
  std::map<std::string, std::uint64_t> totals_;
  std::map<std::string, std::uint64_t> exemptions_;
  std::uint64_t peak_worker_mb_ = 0;
  FindingSet findings_;
  std::map<std::string, Json> unseen_;  // by the entry's text
};

}  // namespace atenfuzz
