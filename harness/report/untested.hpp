// The overloads that a run was asked to test, and did not.
#pragma once

#include <map>
#include <string>

#include "harness/support/json.hpp"

namespace atenfuzz {

/// Why, by overload.
using Untested = std::map<std::string, std::string>;

/// Those that the summary lists as `untested`, and those whose counts show it.
Untested untested_overloads(const Json& summary);

/// Of those, the ones that the user named with `--ops`, brought with `--load` or replayed.
Untested untested_by_name(const Json& summary);

}  // namespace atenfuzz
