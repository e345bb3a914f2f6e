// Names the root of a fault: what its faces in other oracles, overloads and wrappers have in
// common.
#pragma once

#include <string>

#include "harness/triage/shrinker.hpp"
#include "harness/triage/trigger.hpp"

namespace atenfuzz {

/// What goes wrong, in the words that are the same for the faces of one fault.
std::string class_of_fault(const Hit& hit);

/// Of a minimized hit. It blames the innermost operator that shows the fault by itself, which takes
/// some more calls, and says what the fault needs there. It depends on no other hit, and on no
/// seed. If that call has no `out=`, the trigger is told that it needs none.
std::string find_root(const Hit& hit, Trigger& trigger, CaseRunner& runner,
                      const Settings& settings);

}  // namespace atenfuzz
