// Chooses the check that tells whether a finding's symptom shows.
#pragma once

#include "harness/report/reproducer/claim.hpp"

namespace atenfuzz::reproducer {

/// The outcomes that a finding records: the one at fault, and the one that it should have been.
struct Record {
  Field wrong;
  Field right;
};

/// `claim` has its calls already.
Check check_of(const Field& finding, const Record& record, const Claim& claim);

/// The number after `word` in a finding's title: "element 5 of output 0 is...". Where two calls
/// differ, only the title says which of their differences is beyond rounding.
std::size_t number_in_title(const Field& finding, std::string_view word);

}  // namespace atenfuzz::reproducer
