// Another target, whose faults do not fail a job.
#pragma once

#include "harness/triage/finding.hpp"

namespace atenfuzz {

class Baseline {
 public:
  enum class Effort : std::uint8_t {
    Quick,
    Thorough,  // in workers that have run nothing, and more than once
  };

  virtual ~Baseline() = default;

  virtual const TargetRecord& record() const = 0;
  /// Whether it has the hit's fault on the hit's own case.
  virtual bool shows(const Hit& hit, Effort effort) = 0;
  /// Ends its processes, after the last job's.
  virtual void close() = 0;
};

}  // namespace atenfuzz
