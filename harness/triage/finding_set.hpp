// The findings of a run, each of one fault.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

/// Of two findings with one `first_id`.
bool are_one_fault(const Finding& one, const Finding& other);

class FindingSet {
 public:
  /// Of two findings of one fault the better is kept, with the hits of both, and this gives it. A
  /// second fault with the id of an earlier one gets its `second_id`.
  const Finding& add(Finding finding);

  const std::vector<Finding>& all() const { return findings_; }

 private:
  std::vector<Finding> findings_;
  std::multimap<std::string, std::size_t> positions_;  // by `first_id`
};

}  // namespace atenfuzz
