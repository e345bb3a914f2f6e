// Searches a user's function, from one example, until it has a finding.
#pragma once

#include "harness/execute/peer/function.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// harness/python/atenfuzz/checking/engine.py writes the request, and reads the report.
Json check_function(const Field& request);

}  // namespace atenfuzz
