// What a fault needs, found by varying its case.
#pragma once

#include <optional>
#include <string>

#include "harness/triage/experiment.hpp"
#include "harness/triage/settings.hpp"

namespace atenfuzz {

using Phrases = std::vector<std::string>;

/// The dtypes, layouts and shapes that it needs.
Phrases tensor_needs(Experiment& experiment, const TargetInfo& target);

/// Such as "only float16 and bfloat16; only with zero strides; any empty shape". Nothing if the
/// stored finding does not show on this target.
std::optional<std::string> find_needs(const Finding& finding, const Settings& settings);

}  // namespace atenfuzz
