// The calls that the generator makes for their outputs, which may kill a worker as any call may.
#pragma once

#include <optional>

#include "harness/campaign/attendant.hpp"
#include "harness/generate/experience.hpp"

namespace atenfuzz {

/// Makes the call, unless it is too like those that have killed. `luck` is from 0 to 1.
inline std::optional<Outcome> probe_if_safe(const Case& call, Attendant& attendant,
                                            Hazards& hazards, double luck) {
  if (luck >= hazards.allowance(call)) return std::nullopt;
  Outcome outcome = attendant.probe(call);
  hazards.add(call, false);
  return outcome;
}

}  // namespace atenfuzz
