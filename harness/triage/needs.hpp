// What a fault needs, found by varying its case.
#pragma once

#include <optional>
#include <string>

#include "harness/search/settings.hpp"

namespace atenfuzz {

/// Such as "only float16 and bfloat16; only with zero strides; any empty shape". Nothing if the
/// stored finding does not show on this target.
std::optional<std::string> find_needs(const Json& finding, const Settings& settings);

}  // namespace atenfuzz
