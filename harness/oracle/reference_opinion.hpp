// What the reference makes of two outcomes of one case.
#pragma once

#include <string_view>

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

class ReferenceOpinion {
 public:
  ReferenceOpinion(const Trial& trial, const Observation& second);

  bool finds_both_right() const;
  /// `target`, `against`, `both` or `unknown`.
  std::string_view wrong_side() const;
  /// A value that is wrong on one side, while the other side is right.
  const Violation* one_sided_value() const;

 private:
  Verdict own_;
  Verdict second_;
};

}  // namespace atenfuzz
