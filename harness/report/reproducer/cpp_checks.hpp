// A claim's calls and its assertion, as C++ statements.
#pragma once

#include <string>

#include "harness/report/reproducer/claim.hpp"

namespace atenfuzz::reproducer {

std::string cpp_check(const Claim& claim);

}  // namespace atenfuzz::reproducer
