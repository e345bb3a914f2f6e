// The dtypes, layouts and shapes that a fault needs.
#pragma once

#include <string>
#include <vector>

#include "harness/triage/experiment.hpp"

namespace atenfuzz {

using Phrases = std::vector<std::string>;

Phrases tensor_needs(Experiment& experiment, const TargetInfo& target);

}  // namespace atenfuzz
