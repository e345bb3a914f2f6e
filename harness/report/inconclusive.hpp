// Tells a run that found nothing from one that tested next to nothing.
#pragma once

#include <optional>
#include <string>

#include "harness/support/json.hpp"

namespace atenfuzz {

/// Why the run of this summary must not pass, if it must not.
std::optional<std::string> why_inconclusive(const Json& summary);

}  // namespace atenfuzz
