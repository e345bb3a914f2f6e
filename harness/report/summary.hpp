// Adds up the results of a run's overloads, in the format of docs/reports.md.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/report/untested.hpp"
#include "harness/support/json.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {

class Summary {
 public:
  /// `settings` holds the members that describe the run. CPU time counts from now for child
  /// processes, so that fetching a release and compiling its adapter do not.
  explicit Summary(Json settings);

  /// Adds or replaces members that describe the run.
  void describe(const Json& members) { settings_.update(members); }

  /// Adds to the totals; to one overload's counts.
  void add_counts(const Json& counts);
  void add_overload(const std::string& name, const Json& counts);
  /// Says why an overload is untested, in case no counts of it come.
  void leave_out(const std::string& op, std::string why) { left_out_[op] = std::move(why); }

  /// Of the findings of one id the best is kept, with the hits of all. This gives it.
  const Finding& add_finding(Finding finding);
  /// A known entry that a `share` of its overloads did not show. It is stale once none did.
  void add_unseen(Json entry);

  const std::vector<Finding>& findings() const { return findings_; }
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
  std::vector<Finding> findings_;
  std::map<std::string, std::size_t> positions_;  // of the findings, by id
  std::map<std::string, Json> unseen_;            // by the entry's text
};

}  // namespace atenfuzz
