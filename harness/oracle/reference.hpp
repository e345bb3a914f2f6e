// What the reference makes of one observation.
#pragma once

#include "harness/oracle/trial.hpp"

namespace atenfuzz {

struct ReferenceOpinion {
  bool compared = false;
  std::optional<Violation> violation;
  std::uint64_t exemptions = 0;  // a bit for each one that was used
  ElementCounts elements{};

  bool approves() const { return compared && !violation; }
};

/// The observation may be another implementation's, of the trial's call.
ReferenceOpinion ask_reference(Trial& trial, const Observation& observed);
/// The same of another call of the trial's overload, which this makes.
ReferenceOpinion ask_reference(Trial& trial, const Call& call);

}  // namespace atenfuzz
