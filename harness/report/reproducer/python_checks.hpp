// A claim's calls and its assertion, as Python statements.
#pragma once

#include <string>

#include "harness/report/reproducer/claim.hpp"

namespace atenfuzz::reproducer {

std::string python_check(const Claim& claim);

}  // namespace atenfuzz::reproducer
